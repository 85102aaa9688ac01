// Entry point of the worker that holds one run in a browser.
import { expose } from "comlink";
import { type BrowserWorkerApi, superviseBrowserWorker } from "./browserWorker.ts";
import { acquireLivenessLock } from "./livenessLock.ts";
import { WorkerApi } from "./workerApi.ts";
import { createWorkerPool } from "./workerPool.ts";

// A bundler rejects a worker that names its own file, so the URL is read at run time.
const workerPool = createWorkerPool(() => superviseBrowserWorker(new Worker(location.href, { type: "module" })));
const workerApi: BrowserWorkerApi = Object.assign(new WorkerApi(workerPool), { acquireLivenessLock, ping() {} });

// A panic in the core's async code rejects no call, so it is raised as an error event on the page's `Worker` object.
addEventListener("unhandledrejection", ({ reason }) => reportError(reason));

expose(workerApi);
