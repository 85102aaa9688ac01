// Supervises a worker in a browser, from the page or from another worker.
import { wrap } from "comlink";
import { type acquireLivenessLock, waitForWorkerExit } from "./livenessLock.ts";
import { Supervisor } from "./supervisor.ts";
import type { WorkerApi, WorkerSupervisor } from "./workerApi.ts";

export type BrowserWorkerApi = WorkerApi & { acquireLivenessLock: typeof acquireLivenessLock; ping(): void };

/** `worker` must run worker.ts. */
export function superviseBrowserWorker(worker: Worker): WorkerSupervisor {
  const supervisor = new Supervisor(wrap<BrowserWorkerApi>(worker), "The training worker", () => worker.terminate());
  worker.addEventListener("error", (event) => {
    event.preventDefault();
    supervisor.reportCrash(event.message ?? "it did not load");
  });
  waitForWorkerExit(
    () => supervisor.sendRequest((api) => api.acquireLivenessLock()),
    () => supervisor.sendRequest((api) => api.ping()),
  ).then(
    () => supervisor.reportCrash("the browser terminated it"),
    () => {},
  );
  return supervisor;
}
