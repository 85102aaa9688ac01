// Empty projects outside the checkout, in which the tests install the package or the crate.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { PROJECT_ROOT } from "../../scripts/shell.ts";

/** The checkout as a git remote. An installation from it gets the last commit, not the working tree. */
export const GIT_URL = pathToFileURL(PROJECT_ROOT).href;

/** Returns a new directory, which is deleted when the test of `context` ends. */
export function createEmptyDirectory(context) {
  const directory = mkdtempSync(join(tmpdir(), "playground-install-"));
  context.after(() => rmSync(directory, { recursive: true }));
  return directory;
}

/** Runs `command` in `directory`, without the variables that npm and Vite set, and returns its standard output. */
export function runInDirectory(directory, [program, ...args]) {
  const isSetByTool = (name) => /^npm_(?!config_registry$)/.test(name) || ["INIT_CWD", "NODE_ENV"].includes(name);
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !isSetByTool(name)));
  return execFileSync(program, args, { cwd: directory, env, encoding: "utf8", stdio: ["ignore", "pipe", "inherit"] });
}
