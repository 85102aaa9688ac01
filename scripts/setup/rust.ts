// The Rust toolchain, and the programs that turn its output into modules for the web.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { captureStdout, exitWithError, findExecutable, PROJECT_ROOT, tryCommand } from "../shell.ts";
import { createCargoInstaller, createCondaInstaller, defineCachedTool } from "./cache.ts";
import type { Dependency, Installer } from "./dependencies.ts";

export const WASM_TARGET = "wasm32-unknown-unknown";

/** Returns the first capture group of `pattern` in the project's file `fileName`. */
function readVersion(fileName: string, pattern: RegExp): string {
  const match = pattern.exec(readFileSync(join(PROJECT_ROOT, fileName), "utf8"));
  return match?.[1] ?? exitWithError(`${fileName} has no match for ${pattern}.`);
}

const getProgramVersion = (program: string) => captureStdout([program, "--version"])?.split(" ")[1];

function createRustupInstallers(...args: string[]): Installer[] {
  const command = ["rustup", ...args];
  return findExecutable("rustup")
    ? [{ description: `with ${command.join(" ")}`, install: () => tryCommand(command) }]
    : [];
}

const MIN_RUST_VERSION = readVersion("Cargo.toml", /^rust-version = "(.+)"/m);

/** Never installed automatically, since that would change the user's default toolchain. */
export const RUST: Dependency = {
  name: `Rust ${MIN_RUST_VERSION} or newer`,
  isInstalled: () => (getProgramVersion("rustc") ?? "0").localeCompare(MIN_RUST_VERSION, "en", { numeric: true }) >= 0,
  getInstallers: () => [],
  manualInstructions: "Install rustup from https://rustup.rs, then run: rustup update",
};

export const RUST_WASM_TARGET: Dependency = {
  name: `Rust's ${WASM_TARGET} target`,
  isInstalled: () => existsSync(captureStdout(["rustc", "--print", "target-libdir", "--target", WASM_TARGET]) ?? ""),
  getInstallers: () => createRustupInstallers("target", "add", WASM_TARGET),
  manualInstructions: `Run: rustup target add ${WASM_TARGET}`,
};

export const RUST_LINTERS: Dependency = {
  name: "rustfmt and clippy",
  isInstalled: () => ["fmt", "clippy"].every((subcommand) => captureStdout(["cargo", subcommand, "--version"])),
  getInstallers: () => createRustupInstallers("component", "add", "rustfmt", "clippy"),
  manualInstructions: "Install them from the same source as Rust.",
};

const WASM_BINDGEN_VERSION = readVersion("Cargo.lock", /name = "wasm-bindgen"\s+version = "(.+)"/);

/** The program's version must equal that of the `wasm-bindgen` crate. */
export const WASM_BINDGEN = defineCachedTool({
  name: `wasm-bindgen ${WASM_BINDGEN_VERSION}`,
  directoryName: `wasm-bindgen-${WASM_BINDGEN_VERSION}`,
  isOnPath: () => getProgramVersion("wasm-bindgen") === WASM_BINDGEN_VERSION,
  createInstallers: (directory) => [createCargoInstaller(directory, [`wasm-bindgen-cli@${WASM_BINDGEN_VERSION}`])],
  manualInstructions: `Run: cargo install wasm-bindgen-cli@${WASM_BINDGEN_VERSION}`,
});

/** Pinned, because the build patches the loader that this version generates. */
const WASM_SPLIT_CRATE = "wasm_split_cli_support@0.2.4";

export const WASM_SPLIT = defineCachedTool({
  name: "wasm-split-cli",
  directoryName: WASM_SPLIT_CRATE,
  isOnPath: () => findExecutable("wasm-split-cli") !== undefined,
  createInstallers: (directory) => [createCargoInstaller(directory, [WASM_SPLIT_CRATE, "--features=build-binary"])],
  manualInstructions: `Run: cargo install ${WASM_SPLIT_CRATE} --features=build-binary`,
});

export const WASM_PACK = defineCachedTool({
  name: "wasm-pack",
  directoryName: "wasm-pack",
  isOnPath: () => findExecutable("wasm-pack") !== undefined,
  // crates.io comes first, because conda-forge's release can be older.
  createInstallers: (directory) => [
    createCargoInstaller(directory, ["wasm-pack"]),
    createCondaInstaller(directory, ["wasm-pack"]),
  ],
  manualInstructions: "Run: cargo install wasm-pack",
});
