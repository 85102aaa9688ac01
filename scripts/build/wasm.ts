// Compiles the crate into www/client/wasm/: bindings, and the modules of two variants, with and without relaxed SIMD.
import { createHash } from "node:crypto";
import { cpSync, existsSync, globSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { WASM_TARGET } from "../setup/rust.ts";
import { captureStdout, exitWithError, PROJECT_ROOT, runCommand } from "../shell.ts";
import { importBinaryen } from "./binaryen.ts";
import { packSharedModules } from "./packs.ts";
import { PREBUILT_WASM_DIRECTORY, TARGET_DIRECTORY, WASM_DIRECTORY } from "./paths.ts";
import { LOADER_FILE, optimiseModules, splitModule } from "./postprocess.ts";
import { removeRelaxedSimd } from "./relaxedSimd.ts";

/** The files that determine how the compiled module is post-processed, relative to this one. */
const POSTPROCESSING_FILES = [
  "wasm.ts",
  "binaryen.ts",
  "postprocess.ts",
  "relaxedSimd.ts",
  "packs.ts",
  "../../node_modules/binaryen/package.json",
];

const QUICK_PROFILE = {
  CARGO_PROFILE_RELEASE_LTO: "false",
  CARGO_PROFILE_RELEASE_CODEGEN_UNITS: "256",
  CARGO_PROFILE_RELEASE_INCREMENTAL: "true",
};

/**
 * Limits inlining and partial unrolling, which makes the download a tenth smaller at the same speed. The kernels' inner
 * functions are `#[inline(always)]`. `opt-level=s` would also turn vectorisation off.
 */
const CODE_SIZE_FLAGS = ["-inline-threshold=40", "-unroll-runtime=false", "-unroll-allow-partial=false"].map(
  (flag) => `-Cllvm-args=${flag}`,
);

/** Returns rustc flags that keep this machine's paths out of panic messages, and so out of the site. */
function getPathRemappingFlags(): string[] {
  const replacements = [
    [process.env.CARGO_HOME ?? join(homedir(), ".cargo"), "cargo"],
    [captureStdout(["rustc", "--print", "sysroot"]), "rust"],
  ];
  return replacements.map(([prefix, replacement]) => `--remap-path-prefix=${prefix}=${replacement}`);
}

/** Returns the path of the compiled module. */
function compileCrate(targetDirectory: string, isQuick: boolean): string {
  const rustFlags = [`-Ctarget-feature=+simd128${isQuick ? "" : ",+relaxed-simd"}`, ...getPathRemappingFlags()];
  const cargoFlags = ["--locked", "--lib", "--features=parts", "--release", "--target", WASM_TARGET];
  // The splitter derives the call graph from the relocations.
  const crateFlags = ["-Clink-arg=--emit-relocs", ...(isQuick ? [] : CODE_SIZE_FLAGS)];
  runCommand(["cargo", "rustc", ...cargoFlags, "--target-dir", targetDirectory, "--", ...crateFlags], {
    CARGO_ENCODED_RUSTFLAGS: rustFlags.join("\x1f"),
    ...(isQuick ? QUICK_PROFILE : {}),
  });
  return join(targetDirectory, WASM_TARGET, "release", "coherence_playground.wasm");
}

/** Splits and optimises the module at `modulePath`, and writes `bindings/`, `relaxed/` and `simd/` in `directory`. */
async function writeVariants(modulePath: string, directory: string, isQuick: boolean): Promise<void> {
  const [bindings, relaxed, simd] = ["bindings", "relaxed", "simd"].map((name) => join(directory, name));
  splitModule(modulePath, bindings);
  if (!isQuick) await optimiseModules(bindings);
  for (const fileName of globSync("*.wasm", { cwd: bindings })) {
    for (const variant of [relaxed, simd]) cpSync(join(bindings, fileName), join(variant, fileName));
    rmSync(join(bindings, fileName));
  }
  if (!isQuick) await removeRelaxedSimd(simd);
  packSharedModules(await importBinaryen(), [relaxed, simd], join(bindings, LOADER_FILE));
}

/** Compiles and post-processes the crate. Returns the directory that holds the result. */
async function buildVariants(isQuick: boolean): Promise<string> {
  // Each set of flags has its own target directory, since a change of flags would recompile every dependency.
  const targetDirectory = join(TARGET_DIRECTORY, isQuick ? "web-quick" : "web-relaxed");
  const modulePath = compileCrate(targetDirectory, isQuick);

  // Post-processing is slow, so it is skipped if the module and the post-processing code are unchanged.
  const outputDirectory = join(targetDirectory, "bound");
  const digestPath = `${outputDirectory}.sha256`;
  const hasher = createHash("sha256").update(readFileSync(modulePath));
  for (const path of POSTPROCESSING_FILES) hasher.update(readFileSync(new URL(path, import.meta.url)));
  const digest = hasher.digest("hex");
  if (!existsSync(digestPath) || readFileSync(digestPath, "utf8") !== digest) {
    for (const path of [digestPath, outputDirectory]) rmSync(path, { recursive: true, force: true });
    await writeVariants(modulePath, outputDirectory, isQuick);
    writeFileSync(digestPath, digest);
  }
  return outputDirectory;
}

function copyPrebuiltWasm(directory: string): void {
  if (!existsSync(join(directory, "bindings", "core.js"))) {
    exitWithError(`PREBUILT_WASM must be the www/client/wasm directory of a build, not "${directory}".`);
  }
  console.log(`Using the prebuilt wasm in ${directory}. The crate is not compiled.`);
  if (directory === WASM_DIRECTORY) return;
  rmSync(WASM_DIRECTORY, { recursive: true, force: true });
  cpSync(directory, WASM_DIRECTORY, { recursive: true });
}

/** Writes `WASM_DIRECTORY`. A compile error leaves its earlier contents in place. */
export async function buildWasm(isQuick: boolean): Promise<void> {
  if (PREBUILT_WASM_DIRECTORY) return copyPrebuiltWasm(PREBUILT_WASM_DIRECTORY);
  const outputDirectory = await buildVariants(isQuick);
  rmSync(WASM_DIRECTORY, { recursive: true, force: true });
  cpSync(outputDirectory, WASM_DIRECTORY, { recursive: true });
  // The crate embeds the text files itself.
  const isFetchedAtRunTime = (path: string) => !/\.(md|txt)$/.test(path);
  cpSync(join(PROJECT_ROOT, "data"), join(WASM_DIRECTORY, "data"), { recursive: true, filter: isFetchedAtRunTime });
}
