// Checks for the programs and packages that a command needs, and installs the missing ones after listing them.
import { exitWithError } from "../shell.ts";

/** One way to install a dependency. */
export interface Installer {
  /** Completes "NAME, ...": the method and the destination. */
  description: string;
  /** Returns true on success. */
  install(): boolean;
}

export interface Dependency {
  name: string;
  /** If this returns true, the dependency's programs are also on PATH. */
  isInstalled(): boolean;
  /** The installers that can run on this machine, in order of preference. */
  getInstallers(): Installer[];
  /** What the user should do if no installer succeeds. */
  manualInstructions: string;
}

function exitWithInstructions(missing: Dependency[]): never {
  const lines = missing.map(({ name, manualInstructions }) => `  ${name}. ${manualInstructions}`);
  exitWithError(`These dependencies are missing, and could not be installed automatically:\n${lines.join("\n")}`);
}

/**
 * Prints which of `dependencies` are missing and where each will go, then installs them in order. Exits with
 * instructions if an installation fails, or, before changing anything, if one has no installer.
 */
export function ensureInstalled(...dependencies: Dependency[]): void {
  const missing = [...new Set(dependencies)].filter((dependency) => !dependency.isInstalled());
  if (missing.length === 0) return;
  const withoutInstaller = missing.filter((dependency) => dependency.getInstallers().length === 0);
  if (withoutInstaller.length > 0) exitWithInstructions(withoutInstaller);

  console.log("About to install (Ctrl+C cancels):");
  for (const dependency of missing) console.log(`  ${dependency.name}, ${dependency.getInstallers()[0].description}`);
  for (const dependency of missing) {
    const hasSucceeded = dependency.getInstallers().some(({ install }) => install() && dependency.isInstalled());
    if (!hasSucceeded) exitWithInstructions([dependency]);
  }
}
