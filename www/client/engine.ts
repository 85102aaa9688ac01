// Instantiates the wasm core, in a page, a worker or Node.
import { simd } from "wasm-feature-detect";
import { calibrationCache } from "./calibrations.ts";
import { compileModule } from "./modules.ts";
import * as core from "./wasm/bindings/core.js";

/** The exports of the wasm core. */
export type Core = typeof core;

let corePromise: Promise<Core> | undefined;

/** Returns this thread's instance of the core. A failure is not cached, so a later call retries. */
export function loadEngine(): Promise<Core> {
  corePromise ??= instantiateCore().catch((error: unknown) => {
    corePromise = undefined;
    throw error;
  });
  return corePromise;
}

async function instantiateCore(): Promise<Core> {
  if (typeof WebAssembly === "undefined") {
    throw new Error("WebAssembly is turned off in this browser. Allow it for this site, or use another browser.");
  }
  if (!(await simd())) throw new Error("This browser has no WebAssembly SIMD. Please use a newer one.");
  await core.default({ module_or_path: await compileModule("core_bg") });
  core.setCalibrationStore(calibrationCache);
  return core;
}
