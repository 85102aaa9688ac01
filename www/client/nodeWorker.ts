// Entry point of the worker thread that holds one run in Node. Calls arrive on `workerData.port`.
import { workerData } from "node:worker_threads";
import { expose } from "comlink";
import { defineLazyWebGpu } from "./dawn.ts";
import { NodeThread } from "./nodeThread.ts";
import { WorkerApi } from "./workerApi.ts";
import { createWorkerPool } from "./workerPool.ts";

// A panic in the core's async code rejects no call, so it must end the thread, whatever `--unhandled-rejections` says.
process.on("unhandledRejection", (reason) => {
  throw reason;
});

defineLazyWebGpu(workerData.threadState);
expose(new WorkerApi(createWorkerPool(() => new NodeThread())), workerData.port);
