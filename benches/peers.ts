// npm run bench:peers [-- SIZE... --device wasm|webgpu --software --rounds N --python PATH]: times one evaluation of
// Imax and its gradient in jax-js, TensorFlow.js and this project, in one Chromium without cross-origin isolation, as on
// a static host. With wasm it also times PyTorch and this project natively. It fails if their results differ.
// `--software` gives WebGPU a software adapter. `--python` names an interpreter that has PyTorch.
import { join } from "node:path";
import { parseArgs } from "node:util";
import { rebuildIfStale } from "../scripts/build/index.ts";
import { launchChromium } from "../scripts/chromium.ts";
import { formatTable } from "../scripts/docs/markdown.ts";
import { startStaticServer } from "../scripts/server.ts";
import { CHROMIUM } from "../scripts/setup/browsers.ts";
import { ensureInstalled } from "../scripts/setup/dependencies.ts";
import { NPM_PACKAGES } from "../scripts/setup/packages.ts";
import { captureStdout, exitWithError, PROJECT_ROOT, runCommand } from "../scripts/shell.ts";
import { BENCHMARK_PACKAGES } from "./packages.ts";
import type { ComparisonRequest } from "./peers/page.ts";
import { measurePeaks, NATIVE_COMMAND, timeProgram } from "./peers/programs.ts";
import { type ContenderResult, countFlops, generateWorkload, WORKLOAD_SIZES } from "./peers/workload.ts";

/** Relative to the project's root, which the server serves. */
const BUNDLE_DIRECTORY = "target/peers";
/** Module URLs by contender. */
const FRAMEWORK_URLS = {
  "jax-js": `/${BUNDLE_DIRECTORY}/jaxJs.js`,
  "TensorFlow.js": `/${BUNDLE_DIRECTORY}/tensorflowJs.js`,
};
const PROJECT_URL = "/benches/contender.js";
const OBJECTIVE_TOLERANCE = 1e-3;
const RELATIVE_GRADIENT_TOLERANCE = 1e-2;

/** Type-checks the frameworks' modules, and bundles each browser-side module into a file of its own. */
async function bundleBrowserModules(): Promise<void> {
  runCommand(["tsc", "--project", "benches/peers/frameworks"]);
  const { build } = await import("rolldown");
  for (const name of ["page", "worker", "frameworks/jaxJs", "frameworks/tensorflowJs"]) {
    await build({
      input: join(import.meta.dirname, "peers", `${name}.ts`),
      platform: "browser",
      output: { dir: join(PROJECT_ROOT, BUNDLE_DIRECTORY), codeSplitting: false },
    });
  }
}

function isWithinTolerance(actual: ContenderResult, expected: ContenderResult): boolean {
  const gradientError = Math.hypot(...expected.gradient.map((value, index) => value - actual.gradient[index]));
  return (
    Math.abs(actual.objective - expected.objective) < OBJECTIVE_TOLERANCE &&
    gradientError < RELATIVE_GRADIENT_TOLERANCE * Math.hypot(...expected.gradient)
  );
}

const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    device: { type: "string", default: "wasm" },
    software: { type: "boolean" },
    rounds: { type: "string", default: "9" },
    python: { type: "string", default: "python3" },
  },
});
const { device } = options;
if (device !== "wasm" && device !== "webgpu") exitWithError(`--device must be wasm or webgpu, not "${device}".`);
if (!/^[1-9]\d*$/.test(options.rounds)) exitWithError(`--rounds must be a positive integer, not "${options.rounds}".`);
const knownSizes = Object.keys(WORKLOAD_SIZES);
const unknownSize = positionals.find((name) => !knownSizes.includes(name));
if (unknownSize) exitWithError(`There is no size "${unknownSize}". The sizes are: ${knownSizes.join(", ")}.`);
const roundCount = Number(options.rounds);
const hasPyTorch = device === "wasm" && captureStdout([options.python, "-c", "import torch"]) !== undefined;
if (device === "wasm" && !hasPyTorch) console.warn(`${options.python} has no PyTorch. Name another with --python.`);

ensureInstalled(NPM_PACKAGES, BENCHMARK_PACKAGES, CHROMIUM);
await rebuildIfStale({ allowQuick: false });
await bundleBrowserModules();

await using server = await startStaticServer(PROJECT_ROOT);
await using browser = await launchChromium(device === "wasm" ? "none" : options.software ? "software" : "hardware");
const page = await browser.newPage();
await page.goto(`${server.url}${BUNDLE_DIRECTORY}/page.js`);

/** Returns the result of each contender on one size, by name. This project's in the browser is named as the device. */
async function runContenders(sizeName: string, device: ComparisonRequest["device"]) {
  const size = WORKLOAD_SIZES[sizeName];
  // In wasm, TensorFlow.js has no gradient for a filter, and jax-js takes seconds for each evaluation.
  const urls = { ...(device === "wasm" && "widths" in size ? {} : FRAMEWORK_URLS), [device]: PROJECT_URL };
  const request: ComparisonRequest = { moduleUrls: Object.values(urls), size, device, roundCount };
  const browserResults: ContenderResult[] = await page.evaluate(
    async (request) => (await import(location.href)).compareContenders(request),
    request,
  );
  const results = new Map(Object.keys(urls).map((name, index) => [name, browserResults[index]]));
  if (device === "wasm") {
    const workload = generateWorkload(size);
    const pythonCommand = [options.python, "benches/peers/pytorch.py"];
    if (hasPyTorch) results.set("PyTorch", timeProgram(pythonCommand, workload, 1, roundCount));
    results.set("native", timeProgram(NATIVE_COMMAND, workload, 1, roundCount));
    results.set("native, 2 threads", timeProgram(NATIVE_COMMAND, workload, 2, roundCount));
  }
  for (const [name, result] of results) {
    if (!isWithinTolerance(result, browserResults[0])) throw new Error(`${name} has another result on "${sizeName}".`);
  }
  return results;
}

const peaks = device === "wasm" ? measurePeaks() : undefined;
const sizeNames = positionals.length > 0 ? positionals : knownSizes;
/** The cells of each row by its label, one for each size. */
const rows = new Map<string, string[]>();
for (const [column, sizeName] of sizeNames.entries()) {
  const results = await runContenders(sizeName, device);
  const getDurationMs = (name: string) => results.get(name)?.durationMs ?? Number.NaN;
  const setCell = (label: string, value: number, unit: string) => {
    if (Number.isNaN(value)) return;
    rows.getOrInsertComputed(label, () => sizeNames.map(() => ""))[column] = `${Number(value.toPrecision(3))}${unit}`;
  };
  const setSpeedUp = (name: string, other: string) =>
    setCell(`Speed-up of ${name} over ${other}`, getDurationMs(other) / getDurationMs(name), "x");
  const setEfficiency = (name: string, peakName: string, peak = Number.NaN) => {
    const gigaflops = countFlops(WORKLOAD_SIZES[sizeName]) / getDurationMs(name) / 1e6;
    setCell(`Share of the ${peakName} peak (${peak.toFixed(0)} GFLOP/s), ${name}`, (100 * gigaflops) / peak, "%");
  };
  for (const name of results.keys()) setCell(name, getDurationMs(name), " ms");
  for (const other of [...Object.keys(FRAMEWORK_URLS), "PyTorch"]) setSpeedUp(device, other);
  setSpeedUp("native", "PyTorch");
  setSpeedUp("native, 2 threads", "native");
  setEfficiency("wasm", "128-bit", peaks?.narrow);
  setEfficiency("native", "widest", peaks?.widest);
}
const header = ["", ...sizeNames.map((name) => `\`${name}\``)];
console.log(
  `\n${formatTable(
    header,
    [...rows].map(([label, cells]) => [label, ...cells]),
  )}`,
);
