// npm packages, at the versions in a lock file.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { PROJECT_ROOT, prependToPath, tryCommand } from "../shell.ts";
import type { Dependency } from "./dependencies.ts";

interface LockedPackage {
  version: string;
  optional?: boolean;
}

const readJson = (path: string) => JSON.parse(readFileSync(path, "utf8"));

/** Returns true if `directory`'s node_modules has every required package at its locked version. */
function matchesLockFile(directory: string): boolean {
  const packages: Record<string, LockedPackage> = readJson(join(directory, "package-lock.json")).packages;
  return Object.entries(packages).every(([packagePath, { version, optional }]) => {
    if (packagePath === "") return true;
    const manifestPath = join(directory, packagePath, "package.json");
    return existsSync(manifestPath) ? readJson(manifestPath).version === version : optional;
  });
}

/** Defines the packages that `directory`'s package-lock.json lists. */
export function defineNpmPackages(name: string, directory: string): Dependency {
  const command = ["npm", "ci", "--prefix", directory, "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund"];
  const modulesDirectory = join(directory, "node_modules");
  return {
    name,
    isInstalled() {
      prependToPath(join(modulesDirectory, ".bin"));
      return matchesLockFile(directory);
    },
    getInstallers: () => [{ description: `with npm ci into ${modulesDirectory}`, install: () => tryCommand(command) }],
    manualInstructions: `Run npm ci in ${directory}.`,
  };
}

export const NPM_PACKAGES = defineNpmPackages("The project's npm packages", PROJECT_ROOT);
