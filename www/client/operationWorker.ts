// Runs the core's operations off the calling thread.
import { proxy, transfer } from "comlink";
import { mergeModuleCache, moduleCache } from "./modules.ts";
import type { OperationName, OperationRequest, OperationResponse } from "./operations.ts";
import { Supervisor } from "./supervisor.ts";
import { startWorker } from "./transport.ts";
import type { CoreArray, FitRequest } from "./wasm/bindings/core.js";
import { WorkerApi, type WorkerSupervisor } from "./workerApi.ts";

export interface OperationOptions {
  /** The arrays in the request whose buffers are moved to the worker instead of being copied. */
  transferredArrays?: CoreArray[];
  /** Added to the request in the worker, since a function cannot be posted as a part of it. */
  onProgress?: FitRequest["onProgress"];
}

/** A worker, or where the environment allows none, this thread. */
export class OperationWorker {
  readonly #supervisor =
    startWorker() ?? (new Supervisor(new WorkerApi(), "The model", () => {}) as unknown as WorkerSupervisor);
  readonly #completedNames = new Set<OperationName>();

  /** Rejects if the worker is terminated or crashes first. */
  runOperation<Name extends OperationName>(
    name: Name,
    request: Omit<OperationRequest<Name>, "onProgress">,
    { transferredArrays = [], onProgress }: OperationOptions = {},
  ): Promise<OperationResponse<Name>> {
    return this.#supervisor.sendRequest(async (api) => {
      const isFirstCall = !this.#completedNames.has(name);
      if (isFirstCall) await api.mergeModuleCache(moduleCache);
      const buffers = transferredArrays.map(({ data }) => data.buffer as ArrayBuffer);
      const response = await api.runOperation(name, transfer(request, buffers), onProgress && proxy(onProgress));
      // Later workers then reuse the machine code that this one has compiled and optimised.
      if (isFirstCall) mergeModuleCache(await api.mergeModuleCache(moduleCache));
      this.#completedNames.add(name);
      return response as OperationResponse<Name>;
    });
  }

  /** Ends the worker, and rejects its pending operations with `reason`. */
  terminate(reason = new Error("The worker has been terminated.")): void {
    this.#supervisor.terminate(reason);
  }
}
