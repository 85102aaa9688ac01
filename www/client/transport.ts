// Connects a `Run` to its `RunQueue`, which has a worker of its own wherever the environment allows one.
import { superviseBrowserWorker } from "./browserWorker.ts";
import { mergeCalibrations } from "./calibrations.ts";
import { loadEngine } from "./engine.ts";
import { moduleCache } from "./modules.ts";
import { NodeThread } from "./nodeThread.ts";
import { DISPOSED_MESSAGE, RunQueue, type RunSource } from "./runQueue.ts";
import type { RunQueueApi, RunTransport } from "./runTransport.ts";
import { Crash, isWasmTrap, Supervisor } from "./supervisor.ts";
import type { BackendChoice } from "./wasm/bindings/core.js";
import type { WorkerSupervisor } from "./workerApi.ts";

/** Creates a run from `source`, in a new worker if the environment allows one. */
export async function openTransport(source: RunSource, backend: BackendChoice): Promise<RunTransport> {
  // Fills `moduleCache` with the main module.
  await loadEngine();
  const supervisor = startWorker();
  return supervisor ? openWorkerTransport(supervisor, source, backend) : openSameThreadTransport(source, backend);
}

/** Returns `undefined` if the environment allows no worker. */
export function startWorker(): WorkerSupervisor | undefined {
  // A sandboxed iframe has an opaque origin, and so may not start a worker from any URL.
  if (globalThis.origin === "null") return undefined;
  if (typeof Worker !== "undefined") {
    // worker.js is the name in the library's bundle. For the site, Vite resolves it to worker.ts.
    return superviseBrowserWorker(new Worker(new URL("./worker.js", import.meta.url), { type: "module" }));
  }
  return globalThis.process?.versions?.node ? new NodeThread() : undefined;
}

async function openSameThreadTransport(source: RunSource, backend: BackendChoice): Promise<RunTransport> {
  const core = await loadEngine();
  let queue: RunQueue | undefined;
  // A panic in the core's async code rejects no call and identifies no run, so it crashes every run in this thread.
  const onError = ({ error }: ErrorEvent) => isWasmTrap(error) && supervisor.reportCrash(error.message);
  const supervisor = new Supervisor(undefined, "The run", (reason) => {
    globalThis.removeEventListener?.("error", onError);
    // A run that has panicked cannot be freed.
    void (reason instanceof Crash ? queue?.stopTraining() : queue?.freeRun());
  });
  const close = () => supervisor.terminate(new Error(DISPOSED_MESSAGE));
  globalThis.addEventListener?.("error", onError);
  try {
    const createdQueue = await supervisor.sendRequest(() => RunQueue.create(core, source, backend));
    queue = createdQueue;
    return {
      async sendRequest(request) {
        // Yields to the event loop, so that a series of requests does not starve timers and signals.
        await new Promise((resolve) => (globalThis.setImmediate ?? setTimeout)(resolve));
        return supervisor.sendRequest(() => request(createdQueue));
      },
      close,
    };
  } catch (error) {
    close();
    throw error;
  }
}

async function openWorkerTransport(
  supervisor: WorkerSupervisor,
  source: RunSource,
  backend: BackendChoice,
): Promise<RunTransport> {
  const close = () => supervisor.terminate(new Error(DISPOSED_MESSAGE));
  try {
    mergeCalibrations(await supervisor.sendRequest((api) => api.createRunQueue(moduleCache, source, backend)));
    return {
      sendRequest: (request) => supervisor.sendRequest(({ queue }) => request(queue as unknown as RunQueueApi)),
      close,
    };
  } catch (error) {
    close();
    throw error;
  }
}
