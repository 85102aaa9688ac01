// The build's output directories.
import { join, resolve } from "node:path";
import { PROJECT_ROOT } from "../shell.ts";

/** Cargo's output. */
export const TARGET_DIRECTORY = resolve(PROJECT_ROOT, process.env.CARGO_TARGET_DIR ?? "target");
/** The wasm modules, their JavaScript bindings, the datasets and the catalogue of experiments. */
export const WASM_DIRECTORY = join(PROJECT_ROOT, "www", "client", "wasm");
/** The catalogue in the parts that the site fetches separately. */
export const SITE_CATALOGUE_DIRECTORY = join(WASM_DIRECTORY, "site");
/** The JavaScript library and the command line. */
export const LIBRARY_DIRECTORY = join(PROJECT_ROOT, "lib");
/** The static site. */
export const SITE_DIRECTORY = join(PROJECT_ROOT, "dist");

/**
 * The `WASM_DIRECTORY` of an earlier build, from the environment variable `PREBUILT_WASM`. If it is set, the build
 * copies that directory and does not compile the crate, and changes to Rust sources do not make a build stale.
 */
export const PREBUILT_WASM_DIRECTORY = process.env.PREBUILT_WASM
  ? resolve(PROJECT_ROOT, process.env.PREBUILT_WASM)
  : undefined;
