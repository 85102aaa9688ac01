// Loads Binaryen, the optimiser for wasm.
import type Binaryen from "binaryen";

/** Imports Binaryen, silencing its warning about a debug name subsection that is about to be stripped. */
export async function importBinaryen() {
  const printError = console.error;
  // Binaryen binds `console.error` when it loads.
  console.error = (message) => /unknown name subsection/.test(message) || printError(message);
  try {
    return (await import("binaryen")).default;
  } finally {
    console.error = printError;
  }
}

/** The features that rustc already uses, besides relaxed SIMD. Any other might be newer than a supported browser. */
const WASM_FEATURES = [
  "SIMD128",
  "BulkMemory",
  "BulkMemoryOpt",
  "SignExt",
  "NontrappingFPToInt",
  "MutableGlobals",
  "Multivalue",
  "ReferenceTypes",
  "CallIndirectOverlong",
] as const;

/** Returns the bit mask of `WASM_FEATURES`. */
export function getBaselineFeatures(binaryen: typeof Binaryen): number {
  return WASM_FEATURES.reduce((mask, name) => mask | binaryen.Features[name], 0);
}
