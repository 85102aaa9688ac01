// Tools that are installed in a per-user cache directory, which all checkouts share.
import { rmSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { findExecutable, prependToPath, tryCommand } from "../shell.ts";
import type { Dependency, Installer } from "./dependencies.ts";

const CACHE_DIRECTORY = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "coherence-playground");

interface CachedToolOptions {
  name: string;
  /** The tool's subdirectory of the cache. Its programs are in `bin` below that. */
  directoryName: string;
  /** Returns true if a suitable version is first on PATH. */
  isOnPath(): boolean;
  /** An undefined entry is an installer that cannot run on this machine. */
  createInstallers(directory: string): (Installer | undefined)[];
  manualInstructions: string;
}

/** Defines a tool that is taken from PATH if it is there, and otherwise from the cache. */
export function defineCachedTool(options: CachedToolOptions): Dependency {
  const { name, directoryName, isOnPath, createInstallers, manualInstructions } = options;
  const directory = join(CACHE_DIRECTORY, directoryName);
  return {
    name,
    isInstalled() {
      if (isOnPath()) return true;
      prependToPath(join(directory, "bin"));
      return isOnPath();
    },
    getInstallers: () => createInstallers(directory).filter((installer) => installer !== undefined),
    manualInstructions,
  };
}

/** Installs conda-forge's `packages` into `directory`. Returns undefined if micromamba is missing. */
export function createCondaInstaller(directory: string, packages: string[]): Installer | undefined {
  if (!findExecutable("micromamba")) return undefined;
  return {
    description: `from conda-forge into ${directory}`,
    install() {
      // micromamba refuses a directory that holds what a failed installer left.
      rmSync(directory, { recursive: true, force: true });
      return tryCommand(["micromamba", "create", "-y", "-q", "-p", directory, "-c", "conda-forge", ...packages]);
    },
  };
}

/** Runs `cargo install` with `args` into `directory`. Returns undefined if Cargo is missing. */
export function createCargoInstaller(directory: string, args: string[]): Installer | undefined {
  if (!findExecutable("cargo")) return undefined;
  // These tools run for seconds, so compile time matters more than their speed.
  const profile = { CARGO_PROFILE_RELEASE_OPT_LEVEL: "1", CARGO_PROFILE_RELEASE_LTO: "off" };
  return {
    description: `compiled from crates.io into ${directory}`,
    install: () => tryCommand(["cargo", "install", "--root", directory, ...args], profile),
  };
}
