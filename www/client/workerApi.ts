// What a worker exposes, in a browser and in Node.
import type { Remote } from "comlink";
import { calibrationCache } from "./calibrations.ts";
import { loadEngine } from "./engine.ts";
import { type ModuleCache, mergeModuleCache } from "./modules.ts";
import type { OperationName } from "./operations.ts";
import { RunQueue, type RunSource, type WorkerPool } from "./runQueue.ts";
import type { Supervisor } from "./supervisor.ts";
import type { BackendChoice, FitProgress, FitRequest } from "./wasm/bindings/core.js";

export class WorkerApi {
  // A property, not a returned proxy: that would have a message channel of its own, which the caller would never close.
  queue?: RunQueue;
  readonly #workerPool?: WorkerPool;

  constructor(workerPool?: WorkerPool) {
    this.#workerPool = workerPool;
  }

  /** Returns this thread's calibrations, to which creating the run may have added. */
  async createRunQueue(callerCache: ModuleCache, source: RunSource, backend: BackendChoice) {
    mergeModuleCache(callerCache);
    this.queue = await RunQueue.create(await loadEngine(), source, backend, this.#workerPool);
    return calibrationCache;
  }

  /** Replies to a message that a run has sent to its `WorkerPool`. */
  async handleMessage(message: Uint8Array) {
    return (await loadEngine()).handleWorkerMessage(message);
  }

  async mergeModuleCache(callerCache: ModuleCache) {
    return mergeModuleCache(callerCache);
  }

  /** Runs a stateless operation. `callback`, a proxy, is wrapped in a plain function as the request's `onProgress`. */
  async runOperation(name: OperationName, request: object, callback?: FitRequest["onProgress"]): Promise<unknown> {
    const onProgress = (progress: FitProgress) => callback?.(progress);
    return (await loadEngine()).runOperation(name, { ...request, onProgress });
  }
}

/** The calling thread's handle on a worker. */
export type WorkerSupervisor = Pick<Supervisor<Remote<WorkerApi>>, "sendRequest" | "terminate">;
