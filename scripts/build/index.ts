// The whole build: the crate into www/client/wasm/, then the library into lib/, then the site into dist/.
import { type Dependency, ensureInstalled } from "../setup/dependencies.ts";
import { NPM_PACKAGES } from "../setup/packages.ts";
import { RUST, RUST_WASM_TARGET, WASM_BINDGEN, WASM_SPLIT } from "../setup/rust.ts";
import { runCommand } from "../shell.ts";
import { isBuildFresh, recordBuild } from "./fingerprint.ts";
import { buildLibrary } from "./library.ts";
import { PREBUILT_WASM_DIRECTORY } from "./paths.ts";
import { buildWasm } from "./wasm.ts";

export interface BuildOptions {
  /** Compiles once, incrementally, without LTO, Binaryen or relaxed SIMD, and uses the result for both variants. */
  isQuick?: boolean;
}

export const BUILD_DEPENDENCIES: Dependency[] = PREBUILT_WASM_DIRECTORY
  ? [NPM_PACKAGES, RUST]
  : [NPM_PACKAGES, RUST, RUST_WASM_TARGET, WASM_BINDGEN, WASM_SPLIT];

/** Installs the build's missing dependencies, and builds everything. */
export async function buildProject({ isQuick = false }: BuildOptions = {}): Promise<void> {
  ensureInstalled(...BUILD_DEPENDENCIES);
  await recordBuild(isQuick, async () => {
    await buildWasm(isQuick);
    await buildLibrary();
    runCommand(["vite", "build"]);
  });
}

/** Builds the project unless the last build was made from the present sources. Timings need `allowQuick: false`. */
export async function rebuildIfStale({ allowQuick = true } = {}): Promise<void> {
  if (!isBuildFresh({ allowQuick })) await buildProject();
}
