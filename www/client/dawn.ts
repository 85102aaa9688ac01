// WebGPU in Node's worker threads, from Dawn's npm package `webgpu`, an optional peer dependency.
//
// Dawn aborts the whole process if its thread ends during one of its calls, or while one of its promises is pending. A
// thread that has loaded it is therefore never terminated, but asked to exit.
import type { Worker } from "node:worker_threads";

/** The exports of the package. */
interface Dawn {
  create(flags: string[]): object;
  globals: Record<string, { prototype: Record<string, (...args: unknown[]) => Promise<unknown>> }>;
}

/** One element, which a worker shares with its parent: `WITHOUT_DAWN`, `WITH_DAWN` or `STOPPED`. */
export type ThreadState = Int32Array<SharedArrayBuffer>;

const [WITHOUT_DAWN, WITH_DAWN, STOPPED] = [0, 1, 2];
/** How long an exiting process waits for a thread to finish its current call. */
const EXIT_TIMEOUT_MS = 30_000;
/** The methods that the core calls and that return a promise, by class. */
const ASYNC_METHODS = {
  GPU: "requestAdapter",
  GPUAdapter: "requestDevice",
  GPUDevice: "popErrorScope",
  GPUBuffer: "mapAsync",
};

/** The workers of this thread that have not exited. */
const liveWorkers = new Map<Worker, ThreadState>();

export function createThreadState(): ThreadState {
  return new Int32Array(new SharedArrayBuffer(4));
}

/** Returns the function to call instead of `worker.terminate()`. Also stops `worker` before the process exits. */
export function createTerminator(worker: Worker, state: ThreadState): () => void {
  if (liveWorkers.size === 0) process.on("exit", stopLiveWorkers);
  liveWorkers.set(worker, state);
  worker.on("exit", () => {
    liveWorkers.delete(worker);
    if (liveWorkers.size === 0) process.off("exit", stopLiveWorkers);
  });
  return () => stopWorker(worker, state);
}

function stopWorker(worker: Worker, state: ThreadState): void {
  if (Atomics.compareExchange(state, 0, WITHOUT_DAWN, STOPPED) === WITH_DAWN) worker.postMessage("exit");
  else void worker.terminate();
}

function stopLiveWorkers(): void {
  for (const [worker, state] of liveWorkers) stopWorker(worker, state);
  for (const state of liveWorkers.values()) Atomics.wait(state, 0, WITH_DAWN, EXIT_TIMEOUT_MS);
}

/**
 * Defines `navigator.gpu` in this worker. Dawn is loaded when the core first reads it, which it does only to open a GPU.
 * If that fails, the getter throws an error whose message is the reason for running on the CPU.
 */
export function defineLazyWebGpu(state: ThreadState): void {
  let gpu: object | undefined;
  Object.defineProperty(navigator, "gpu", { configurable: true, get: () => (gpu ??= loadDawn(state)) });
}

function loadDawn(state: ThreadState): object {
  const { create, globals } = requireDawn();
  if (Atomics.compareExchange(state, 0, WITHOUT_DAWN, WITH_DAWN) === STOPPED) process.exit();
  exitOnRequest(globals, state);
  // wgpu runs only in a window or a worker, and recognises a worker by this class.
  Object.assign(globalThis, globals, { WorkerGlobalScope: class {} });
  // The core looks for `adapterInfo` on the prototype, and Dawn defines it on each device.
  Object.defineProperty(globals.GPUDevice.prototype, "adapterInfo", { writable: true, configurable: true });
  return create([]);
}

/** Ends this thread at the first moment after its parent's request when none of Dawn's promises is pending. */
function exitOnRequest(classes: Dawn["globals"], state: ThreadState): void {
  let pendingCount = 0;
  let isExitRequested = false;
  const exitIfReady = () => {
    if (isExitRequested && pendingCount === 0) process.exit();
  };
  for (const [className, methodName] of Object.entries(ASYNC_METHODS)) {
    const { prototype } = classes[className];
    const method = prototype[methodName];
    prototype[methodName] = function (...args) {
      const promise = method.apply(this, args);
      pendingCount++;
      return promise.finally(() => {
        pendingCount--;
        exitIfReady();
      });
    };
  }
  process.getBuiltinModule("node:worker_threads").parentPort?.on("message", () => {
    isExitRequested = true;
    exitIfReady();
  });
  process.on("exit", () => {
    Atomics.store(state, 0, STOPPED);
    Atomics.notify(state, 0);
  });
}

function requireDawn(): Dawn {
  try {
    return process.getBuiltinModule("node:module").createRequire(import.meta.url)("webgpu");
  } catch (cause) {
    const { code, message } = cause as NodeJS.ErrnoException;
    const isMissing = code === "MODULE_NOT_FOUND" && message.includes("'webgpu'");
    const reason = isMissing ? "is not installed" : `did not load (${message.split("\n")[0]})`;
    throw new Error(`Node's WebGPU comes from the npm package "webgpu", which ${reason}`, { cause });
  }
}
