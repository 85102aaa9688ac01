// The one worker in which all models encode. It holds no model between calls, so it can be ended and restarted freely.
import { OperationWorker } from "./operationWorker.ts";
import { Crash } from "./supervisor.ts";

/** Wasm memory never shrinks, so only ending the worker frees what a large batch took. */
const IDLE_TIMEOUT_MS = 30_000;

let worker: OperationWorker | undefined;
let pendingCount = 0;
let idleTimer: ReturnType<typeof setTimeout> | undefined;

/** Runs an operation in the shared worker, which it starts if necessary. */
export const runInference: OperationWorker["runOperation"] = async (name, request, options) => {
  worker ??= new OperationWorker();
  const usedWorker = worker;
  clearTimeout(idleTimer);
  pendingCount++;
  try {
    return await usedWorker.runOperation(name, request, options);
  } catch (error) {
    if (error instanceof Crash && worker === usedWorker) worker = undefined;
    throw error;
  } finally {
    if (--pendingCount === 0 && worker) {
      idleTimer = setTimeout(stopInferenceWorker, IDLE_TIMEOUT_MS);
      // In Node, the timer must not keep the process alive.
      idleTimer.unref?.();
    }
  }
};

/** Ends the shared worker, with any operation that it is running. */
export function stopInferenceWorker(): void {
  clearTimeout(idleTimer);
  worker?.terminate();
  worker = undefined;
}
