// Finds and runs external programs. Like every module that loads before `npm ci`, this imports no packages.
import { type StdioOptions, spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";

/** A program's name or path, followed by its arguments. */
export type Command = string[];

/** Absolute path of the directory that holds package.json. Commands run there. */
export const PROJECT_ROOT = dirname(import.meta.dirname);

const IS_WINDOWS = process.platform === "win32";
const EXECUTABLE_EXTENSIONS = IS_WINDOWS ? [".exe", ".cmd"] : [""];

/** Prints `message` without a stack trace, and exits with status 1. */
export function exitWithError(message: string): never {
  console.error(`\n${message}`);
  process.exit(1);
}

const getPathDirectories = () => process.env.PATH?.split(delimiter) ?? [];

/** Returns the full path of the first of `names` that is on PATH. */
export function findExecutable(...names: string[]): string | undefined {
  const fileNames = names.flatMap((name) => EXECUTABLE_EXTENSIONS.map((extension) => name + extension));
  return fileNames.flatMap((name) => getPathDirectories().map((directory) => join(directory, name))).find(existsSync);
}

/** Moves or adds `directory` to the front of PATH, for this process and its children. */
export function prependToPath(directory: string): void {
  process.env.PATH = [directory, ...getPathDirectories().filter((other) => other !== directory)].join(delimiter);
}

function spawnCommand([program, ...args]: Command, env: NodeJS.ProcessEnv, stdio: StdioOptions) {
  // Windows starts npm's `.cmd` shims only through a shell.
  const shell = IS_WINDOWS && Boolean(findExecutable(program)?.endsWith(".cmd"));
  return spawnSync(program, args, {
    cwd: PROJECT_ROOT,
    env: { ...process.env, ...env },
    stdio,
    shell,
    encoding: "utf8",
    maxBuffer: Number.POSITIVE_INFINITY,
  });
}

/** Runs `command` silently. Returns its trimmed standard output, or undefined if it fails. */
export function captureStdout(command: Command): string | undefined {
  const { status, stdout } = spawnCommand(command, {}, "pipe");
  return status === 0 ? stdout.trim() : undefined;
}

/** Prints and runs `command` with the extra variables in `env`. Returns true if it succeeds. */
export function tryCommand(command: Command, env: NodeJS.ProcessEnv = {}): boolean {
  console.log(`$ ${command.join(" ")}`);
  return spawnCommand(command, env, "inherit").status === 0;
}

/** Like `tryCommand`, but exits the process if `command` fails. */
export function runCommand(command: Command, env: NodeJS.ProcessEnv = {}): void {
  if (!tryCommand(command, env)) exitWithError(`Failed: ${command.join(" ")}`);
}
