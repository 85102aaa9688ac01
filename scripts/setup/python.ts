// Python, with the packages that the example in docs/library.md imports.
import { captureStdout, findExecutable, tryCommand } from "../shell.ts";
import { createCondaInstaller, defineCachedTool } from "./cache.ts";
import type { Installer } from "./dependencies.ts";

const PACKAGES = ["numpy", "safetensors"];

/** Returns the name under which Python 3 is on PATH. */
export const getPythonCommand = () => (findExecutable("python3") ? "python3" : "python");

function createVenvInstaller(directory: string): Installer | undefined {
  if (!findExecutable(getPythonCommand())) return undefined;
  return {
    description: `with pip into a virtual environment at ${directory}`,
    install: () =>
      tryCommand([getPythonCommand(), "-m", "venv", directory]) &&
      // The environment's `bin` is already first on PATH. The check keeps pip away from the system's packages.
      Boolean(findExecutable(getPythonCommand())?.startsWith(directory)) &&
      tryCommand([getPythonCommand(), "-m", "pip", "install", "-q", ...PACKAGES]),
  };
}

export const PYTHON = defineCachedTool({
  name: `Python 3 with ${PACKAGES.join(" and ")}`,
  directoryName: "python",
  isOnPath: () => captureStdout([getPythonCommand(), "-c", `import ${PACKAGES.join(", ")}`]) !== undefined,
  createInstallers: (directory) => [
    createVenvInstaller(directory),
    createCondaInstaller(directory, ["python", ...PACKAGES]),
  ],
  manualInstructions: `Run: python3 -m pip install ${PACKAGES.join(" ")}`,
});
