// Runs Python, with NumPy and safetensors, as an oracle.
import { execFileSync } from "node:child_process";
import { ensureInstalled } from "../../scripts/setup/dependencies.ts";
import { getPythonCommand, PYTHON } from "../../scripts/setup/python.ts";

ensureInstalled(PYTHON);

/** Runs `script` in `directory`, with `input` as JSON on standard input. Parses its output, if any, as JSON. */
export function runPython(script, directory, input) {
  const options = { cwd: directory, input: JSON.stringify(input), encoding: "utf8" };
  const stdout = execFileSync(getPythonCommand(), ["-c", script], options);
  return stdout ? JSON.parse(stdout) : undefined;
}
