// Starts the worker thread of a run in Node.
import { type Endpoint, wrap } from "comlink";
import { createTerminator, createThreadState } from "./dawn.ts";
import { DISPOSED_MESSAGE } from "./runQueue.ts";
import { Supervisor } from "./supervisor.ts";
import type { WorkerApi, WorkerSupervisor } from "./workerApi.ts";

/** In the library's bundle. It is not a literal in `new URL`, so that a bundler leaves it out of a browser app. */
const ENTRY_FILE = "./nodeWorker.js";

/** Ends the thread of a run that is garbage-collected without having been disposed of. */
const finalizers = new FinalizationRegistry<WorkerSupervisor>((supervisor) =>
  supervisor.terminate(new Error(DISPOSED_MESSAGE)),
);

/** Keeps the process alive only while a request is pending, which also keeps this object from being collected. */
export class NodeThread implements WorkerSupervisor {
  readonly #worker: { ref(): void; unref(): void };
  readonly #supervisor: WorkerSupervisor;
  #pendingRequestCount = 0;

  constructor() {
    ({ worker: this.#worker, supervisor: this.#supervisor } = startWorker());
    finalizers.register(this, this.#supervisor);
  }

  readonly sendRequest: WorkerSupervisor["sendRequest"] = async (request) => {
    if (this.#pendingRequestCount++ === 0) this.#worker.ref();
    try {
      return await this.#supervisor.sendRequest(request);
    } finally {
      if (--this.#pendingRequestCount === 0) this.#worker.unref();
    }
  };

  terminate(reason: Error): void {
    this.#supervisor.terminate(reason);
  }
}

function startWorker() {
  const { Worker, MessageChannel } = process.getBuiltinModule("node:worker_threads");
  const { port1, port2 } = new MessageChannel();
  // A worker inherits Node's flags, and with `--input-type` it refuses to start from a file.
  const script = `import(${JSON.stringify(new URL(ENTRY_FILE, import.meta.url))})`;
  const threadState = createThreadState();
  const worker = new Worker(script, { eval: true, workerData: { port: port2, threadState }, transferList: [port2] });
  const api = wrap<WorkerApi>(port1 as unknown as Endpoint);
  const supervisor = new Supervisor(api, "The training worker", createTerminator(worker, threadState));
  worker.on("error", (error: Error) => supervisor.reportCrash(error.message));
  worker.on("exit", () => supervisor.reportCrash("its thread exited"));
  port1.unref();
  return { worker, supervisor };
}
