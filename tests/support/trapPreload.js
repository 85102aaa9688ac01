// For `node --import`. Injects a real WebAssembly trap into the worker thread of one run.
import { getEnvironmentData, isMainThread, setEnvironmentData } from "node:worker_threads";
import { instrumentWasm } from "../page/support/workers.js";

const FLAG_KEY = "trapFlag";
const TRAP_LOCATIONS = { import: 1, microtask: 2 };

/** Instruments the worker of the run that `createRun` creates. Returns that run, and a function that arms its trap. */
export async function createTrappableRun(createRun) {
  const flag = new Int32Array(new SharedArrayBuffer(4));
  setEnvironmentData(FLAG_KEY, flag);
  const run = await createRun();
  setEnvironmentData(FLAG_KEY, undefined);
  return { run, armTrap: (location) => Atomics.store(flag, 0, TRAP_LOCATIONS[location]) };
}

const flag = !isMainThread && getEnvironmentData(FLAG_KEY);
if (flag) {
  globalThis.self = globalThis;
  instrumentWasm();
  Object.defineProperty(self, "shouldTrap", { get: () => Atomics.load(flag, 0) === TRAP_LOCATIONS.import });
  // Async Rust code runs in microtasks, where a trap rejects no promise.
  const enqueue = queueMicrotask;
  self.queueMicrotask = (task) => enqueue(Atomics.load(flag, 0) === TRAP_LOCATIONS.microtask ? self.raiseTrap : task);
}
