// node benches/gpu.ts [--software | --dawn]: checks the GPU's results against the CPU's, and times both over a range of
// sizes. Its table is for setting the size at which the back end "auto" selects the GPU.
// It runs in Chromium, on the hardware GPU or a software adapter, or with --dawn in Node, on Dawn's default adapter.
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { parseArgs } from "node:util";
import { rebuildIfStale } from "../scripts/build/index.ts";
import { LIBRARY_DIRECTORY } from "../scripts/build/paths.ts";
import { launchChromium } from "../scripts/chromium.ts";
import { formatTable } from "../scripts/docs/markdown.ts";
import { startStaticServer } from "../scripts/server.ts";
import { ensureInstalled } from "../scripts/setup/dependencies.ts";
import { BENCHMARK_PACKAGES } from "./packages.ts";
import type { Settings } from "./site.ts";

/** Settings of `stereogram`, each about three times the work of the previous one. */
const SIZES: Settings[] = [
  { modules: 10, batch: 64, layers: 1, units: 32 },
  { modules: 10, batch: 128, layers: 1, units: 64 },
  { modules: 10, batch: 512, layers: 1, units: 48 },
  { modules: 16, batch: 512, layers: 1, units: 96 },
  { modules: 16, batch: 512, layers: 2, units: 64 },
  { modules: 16, batch: 512, layers: 2, units: 128 },
  { modules: 16, batch: 2048, layers: 2, units: 128 },
  { modules: 32, batch: 4096, layers: 2, units: 128 },
];
/** Larger sizes are skipped once a step on the GPU takes this long. */
const MAX_STEP_MS = 150;
/** For the objective after two steps, as a fraction of its change in those steps. */
const RELATIVE_OBJECTIVE_TOLERANCE = 0.02;
/** For the score of the initial weights. */
const SCORE_TOLERANCE = 2e-3;

/** A JavaScript environment with WebGPU. */
interface Runtime {
  libraryUrl: string;
  /** Calls `action` in that environment. It is serialised, so it can use nothing from this module's scope. */
  evaluate<Request, Result>(action: (request: Request) => Promise<Result>, request: Request): Promise<Result>;
}

interface MeasurementRequest {
  libraryUrl: string;
  id: string;
  settings: Settings;
  backend: "cpu" | "gpu";
  /** If false, `stepMs` is not measured. */
  shouldTimeSteps: boolean;
}

async function describeAdapter(): Promise<string> {
  const adapter = await navigator.gpu?.requestAdapter({ powerPreference: "high-performance" });
  if (!adapter) throw new Error("There is no WebGPU adapter.");
  const { vendor, architecture, description, isFallbackAdapter } = adapter.info;
  return `${vendor} ${architecture} ${description}`.trim() + (isFallbackAdapter ? " (software)" : "");
}

async function measureRun({ libraryUrl, id, settings, backend, shouldTimeSteps }: MeasurementRequest) {
  const MIN_TIMED_DURATION_MS = 500;
  const { createRun }: typeof import("../www/client/index.ts") = await import(libraryUrl);
  async function timeCall<Result>(call: () => Promise<Result>) {
    const startTime = performance.now();
    return { result: await call(), durationMs: performance.now() - startTime };
  }
  const creation = await timeCall(() => createRun(id, { ...settings, steps: 100_000 }, { backend }));
  const run = creation.result;
  const initialMetrics = await run.metrics();
  const firstStep = await timeCall(() => run.train({ steps: 1 }));
  const secondStep = await timeCall(() => run.train({ steps: 1 }));
  const callMs = secondStep.durationMs;
  let stepCount = 1;
  let totalMs = callMs;
  while (shouldTimeSteps && totalMs < callMs + MIN_TIMED_DURATION_MS) {
    stepCount *= 4;
    totalMs = (await timeCall(() => run.train({ steps: stepCount }))).durationMs;
  }
  const inputSize = (await run.sample(1)).inputs[0].length;
  const actualBackend = (await run.snapshot()).backend;
  run.dispose();
  if (actualBackend.kind !== backend) throw new Error(`${id} fell back to the CPU: ${actualBackend.reason}.`);
  return {
    initialMetrics,
    metricsAfterTwoSteps: secondStep.result,
    inputSize,
    /** Creation and the first step, which compiles the shaders. */
    startUpMs: creation.durationMs + firstStep.durationMs,
    /** A call for one step, with its read-back. */
    callMs,
    /** Each further step in one call. */
    stepMs: (totalMs - callMs) / (stepCount - 1),
  };
}
type Measurement = Awaited<ReturnType<typeof measureRun>>;

/** Returns a table cell that says whether the results agree, and sets the exit status if they do not. */
function compareResults({ cpu, gpu }: { cpu: Measurement; gpu: Measurement }): string {
  const objectiveChange = Math.abs(cpu.metricsAfterTwoSteps.objective - cpu.initialMetrics.objective);
  const objectiveError = Math.abs(gpu.metricsAfterTwoSteps.objective - cpu.metricsAfterTwoSteps.objective);
  const scoreError = Math.abs(gpu.initialMetrics.score - cpu.initialMetrics.score);
  if (objectiveError < RELATIVE_OBJECTIVE_TOLERANCE * objectiveChange && scoreError < SCORE_TOLERANCE) return "agree";
  process.exitCode = 1;
  return "DIFFER";
}

/** Counts the multiply-adds in one forward pass. */
function countMultiplyAdds({ modules, batch, layers, units }: Settings, inputSize: number): number {
  return modules * batch * ((inputSize + 1) * units + (layers - 1) * (units + 1) * units + units + 1);
}

async function runBenchmark({ libraryUrl, evaluate }: Runtime): Promise<void> {
  const measureBothBackends = async (id: string, settings: Settings, shouldTimeSteps: boolean) => ({
    cpu: await evaluate(measureRun, { libraryUrl, id, settings, shouldTimeSteps, backend: "cpu" }),
    gpu: await evaluate(measureRun, { libraryUrl, id, settings, shouldTimeSteps, backend: "gpu" }),
  });
  console.log("Times are in milliseconds.\n");
  for (const id of ["painting", "photos"]) {
    console.log(`Dense inference in ${id}: ${compareResults(await measureBothBackends(id, {}, false))}`);
  }

  const rows: string[][] = [];
  for (const size of SIZES) {
    const { cpu, gpu } = await measureBothBackends("stereogram", size, true);
    rows.push([
      countMultiplyAdds(size, cpu.inputSize).toExponential(1),
      compareResults({ cpu, gpu }),
      ...[cpu.stepMs, gpu.stepMs, cpu.stepMs / gpu.stepMs].map((value) => value.toPrecision(3)),
      ...[gpu.startUpMs - cpu.startUpMs, gpu.callMs - gpu.stepMs].map((value) => value.toFixed(0)),
    ]);
    if (gpu.stepMs > MAX_STEP_MS) break;
  }
  const header = [
    "Multiply-adds",
    "Results",
    "CPU step",
    "GPU step",
    "GPU speed-up",
    "Extra start-up",
    "Call overhead",
  ];
  console.log(`\n${formatTable(header, rows)}`);
}

async function runInChromium(isSoftware: boolean): Promise<void> {
  await using server = await startStaticServer(LIBRARY_DIRECTORY);
  await using browser = await launchChromium(isSoftware ? "software" : "hardware");
  const page = await browser.newPage();
  const libraryUrl = `${server.url}index.js`;
  await page.goto(libraryUrl);
  console.log(`Adapter: ${await page.evaluate(describeAdapter)}.`);
  await runBenchmark({ libraryUrl, evaluate: page.evaluate.bind(page) as Runtime["evaluate"] });
}

async function runInNodeWithDawn(): Promise<void> {
  ensureInstalled(BENCHMARK_PACKAGES);
  // The library's workers then find the benchmarks' copy of Dawn.
  process.env.NODE_PATH = join(import.meta.dirname, "node_modules");
  const libraryUrl = pathToFileURL(join(LIBRARY_DIRECTORY, "index.js")).href;
  await runBenchmark({ libraryUrl, evaluate: (action, request) => action(request) });
}

const { values: options } = parseArgs({
  options: { software: { type: "boolean", default: false }, dawn: { type: "boolean", default: false } },
});
await rebuildIfStale({ allowQuick: false });
await (options.dawn ? runInNodeWithDawn() : runInChromium(options.software));
