// Fetches and compiles the core's wasm modules: the main one, and those that are loaded on demand.
import { relaxedSimd } from "wasm-feature-detect";
import { readBytes } from "./assets.ts";
import { calibrationCache, mergeCalibrations } from "./calibrations.ts";

export interface ModuleCache {
  /** The build of the core that the modules belong to. */
  variant?: "simd" | "relaxed";
  /** Compiled modules by name. */
  modules: Map<string, WebAssembly.Module>;
  /** The measured speeds of that build. */
  calibrations: typeof calibrationCache;
}

/** Posted to each new worker, so that all threads share the optimised machine code. */
export const moduleCache: ModuleCache = { modules: new Map(), calibrations: calibrationCache };
const pendingModules = new Map<string, Promise<WebAssembly.Module>>();

/** Adds the modules that another thread has compiled to this thread's cache, and returns that. */
export function mergeModuleCache({ variant, modules, calibrations }: ModuleCache): ModuleCache {
  mergeCalibrations(calibrations);
  moduleCache.variant ??= variant;
  moduleCache.modules = new Map([...modules, ...moduleCache.modules]);
  return moduleCache;
}

/** Returns the fastest build of the core that this JavaScript engine supports. */
async function detectVariant() {
  moduleCache.variant ??= (await relaxedSimd()) ? "relaxed" : "simd";
  return moduleCache.variant;
}

/** Returns the module compiled from `bytes`, or from `<name>.wasm`. A failure is not cached, so a later call retries. */
export async function compileModule(name: string, bytes?: ArrayBuffer): Promise<WebAssembly.Module> {
  const cached = moduleCache.modules.get(name) ?? pendingModules.get(name);
  if (cached) return cached;
  const pending = fetchAndCompile(name, bytes).finally(() => pendingModules.delete(name));
  pendingModules.set(name, pending);
  return pending;
}

/** Returns the compiled modules that `<name>.wasm` holds as custom sections. */
export async function compilePack(name: string): Promise<WebAssembly.Module[]> {
  const sections = WebAssembly.Module.customSections(await compileModule(name), "module");
  return Promise.all(sections.map((bytes, index) => compileModule(`${name}/${index}`, bytes)));
}

async function fetchAndCompile(name: string, givenBytes?: ArrayBuffer): Promise<WebAssembly.Module> {
  const variant = await detectVariant();
  // Streaming compilation would fail on hosts that send the wrong MIME type.
  const bytes = givenBytes ?? (await readBytes(new URL(`./wasm/${variant}/${name}.wasm`, import.meta.url)));
  const module = await WebAssembly.compile(bytes);
  moduleCache.modules.set(name, module);
  return module;
}
