// Detects a stale build, by comparing a hash of the build's inputs with the one that the last build recorded.
import { createHash } from "node:crypto";
import { existsSync, globSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { PROJECT_ROOT } from "../shell.ts";
import { LIBRARY_DIRECTORY, PREBUILT_WASM_DIRECTORY, SITE_DIRECTORY, WASM_DIRECTORY } from "./paths.ts";

/** The files and directories that the wasm is built from, relative to the project's root. */
export const WASM_INPUTS = ["src", "data", "Cargo.toml", "Cargo.lock", ".cargo"];
const WEB_INPUTS = [
  "www",
  "cli",
  "scripts/build",
  "scripts/vite",
  "scripts/server.ts",
  "LICENSE",
  "package.json",
  "package-lock.json",
  "tsconfig.json",
  "vite.config.ts",
];

const RECORD_PATH = join(PROJECT_ROOT, ".build-record.json");

/** Returns the sorted absolute paths of all files at or below `paths`. */
function listFiles(paths: string[]): string[] {
  return paths
    .map((path) => resolve(PROJECT_ROOT, path))
    .flatMap((path) => [path, ...globSync("**", { cwd: path }).map((entry) => join(path, entry))])
    .filter((path) => statSync(path, { throwIfNoEntry: false })?.isFile())
    .sort();
}

/** Returns a SHA-256 hash of the paths and contents of the build's inputs. */
function computeFingerprint(): string {
  const webFiles = listFiles(WEB_INPUTS).filter((path) => !path.startsWith(join(WASM_DIRECTORY, "/")));
  const wasmFiles = listFiles(PREBUILT_WASM_DIRECTORY ? [PREBUILT_WASM_DIRECTORY] : WASM_INPUTS);
  const hash = createHash("sha256");
  for (const path of [...webFiles, ...wasmFiles]) hash.update(`${path}\0`).update(readFileSync(path));
  return hash.digest("hex");
}

interface BuildRecord {
  fingerprint: string;
  isQuick: boolean;
}

/** Runs `build`, and records the fingerprint that the inputs had when it started. A failed build records none. */
export async function recordBuild(isQuick: boolean, build: () => Promise<void>): Promise<void> {
  const record: BuildRecord = { fingerprint: computeFingerprint(), isQuick };
  rmSync(RECORD_PATH, { force: true });
  await build();
  writeFileSync(RECORD_PATH, JSON.stringify(record));
}

/** Returns true if lib/ and dist/ were built from the present sources, and by a full build unless `allowQuick`. */
export function isBuildFresh({ allowQuick = true } = {}): boolean {
  if (![RECORD_PATH, WASM_DIRECTORY, LIBRARY_DIRECTORY, SITE_DIRECTORY].every(existsSync)) return false;
  const { fingerprint, isQuick }: BuildRecord = JSON.parse(readFileSync(RECORD_PATH, "utf8"));
  return (allowQuick || !isQuick) && fingerprint === computeFingerprint();
}

/** Throws unless `isBuildFresh()`. Tests that may be started without `npm test` call this first. */
export function assertBuildIsFresh(): void {
  if (!isBuildFresh()) throw new Error("The build is missing or older than its sources. Run: npm run build");
}
