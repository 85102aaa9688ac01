// The workers over which a run may spread its work. They are children of the run's worker, and end with it.
import { moduleCache } from "./modules.ts";
import type { WorkerPool } from "./runQueue.ts";
import type { WorkerSupervisor } from "./workerApi.ts";

/** Each worker is started at its first message. Once it has crashed, every message to it rejects. */
export function createWorkerPool(startWorker: () => WorkerSupervisor): WorkerPool {
  const workers: WorkerSupervisor[] = [];
  return async (workerIndex, message) => {
    if (!workers[workerIndex]) {
      workers[workerIndex] = startWorker();
      await workers[workerIndex].sendRequest((api) => api.mergeModuleCache(moduleCache));
    }
    return workers[workerIndex].sendRequest((api) => api.handleMessage(message));
  };
}
