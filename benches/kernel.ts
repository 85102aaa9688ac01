// node benches/kernel.ts: times the CPU kernel in Chromium, at sizes that do and do not fill its SIMD vectors, and
// with each kind of network.
import { rebuildIfStale } from "../scripts/build/index.ts";
import { LIBRARY_DIRECTORY } from "../scripts/build/paths.ts";
import { launchChromium } from "../scripts/chromium.ts";
import { formatTable } from "../scripts/docs/markdown.ts";
import { startStaticServer } from "../scripts/server.ts";

const THESIS_WORKLOAD = {
  moduleCount: 10,
  exampleCount: 1000,
  layerSizes: [20, 16, 1],
  isTied: true,
  activation: "tanh",
  objective: "modelTwo",
};
type Workload = typeof THESIS_WORKLOAD;

/** Overrides of `THESIS_WORKLOAD`. The first of each group is the baseline for the others. */
const GROUPS: Partial<Workload>[][] = [
  [{ exampleCount: 16 }, { exampleCount: 17 }],
  [
    { exampleCount: 64 },
    { exampleCount: 65 },
    { exampleCount: 49, layerSizes: [19, 15, 1] },
    { exampleCount: 64, isTied: false },
  ],
  [{ layerSizes: [8, 8, 1] }, { exampleCount: 1001, layerSizes: [7, 7, 1] }],
  [
    {},
    { exampleCount: 999, layerSizes: [23, 15, 1] },
    { exampleCount: 1001, layerSizes: [21, 17, 1] },
    { activation: "sigmoid" },
    { activation: "relu" },
    { isTied: false },
    { layerSizes: [20, 16, 16, 1] },
    { layerSizes: [20, 16, 4] },
    { objective: "modelOne" },
    { objective: "discrete" },
    { objective: "discrete", layerSizes: [20, 16, 4] },
    { objective: "logDeterminant", layerSizes: [20, 16, 4] },
  ],
  [
    { moduleCount: 16, exampleCount: 2048, layerSizes: [128, 64, 1] },
    { moduleCount: 16, exampleCount: 2049, layerSizes: [127, 63, 1] },
  ],
];

/** Runs in the browser. Returns the milliseconds for one evaluation with its gradient: the minimum over ten rounds. */
async function timeEvaluation(workload: Workload): Promise<number> {
  const ROUND_COUNT = 10;
  const ROUND_DURATION_MS = 60;
  const { moduleCount, exampleCount, layerSizes, isTied, activation, objective } = workload;
  const { loadEngine }: typeof import("../www/client/engine.ts") = await import(location.href);
  const { Benchmark } = await loadEngine();
  const weightsPerModule = layerSizes.slice(1).reduce((sum, size, index) => sum + (layerSizes[index] + 1) * size, 0);
  const weightCount = isTied ? weightsPerModule : moduleCount * weightsPerModule;
  const inputs = Float32Array.from({ length: moduleCount * exampleCount * layerSizes[0] }, () => 2 * Math.random() - 1);
  const weights = Float64Array.from({ length: weightCount }, () => 0.4 * Math.random() - 0.2);
  const sizes = Uint32Array.from(layerSizes);
  const benchmark = await Benchmark.create(moduleCount, sizes, inputs, weights, false, activation, objective);
  const gradient = new Float64Array(weightCount);
  let minDurationMs = Number.POSITIVE_INFINITY;
  for (let round = 0; round < ROUND_COUNT; round++) {
    const startTime = performance.now();
    let evaluationCount = 0;
    for (; performance.now() - startTime < ROUND_DURATION_MS; evaluationCount++) benchmark.evaluateNow(gradient);
    minDurationMs = Math.min(minDurationMs, (performance.now() - startTime) / evaluationCount);
  }
  benchmark.free();
  return minDurationMs;
}

/** Counts each layer's matrix products: forward, weight gradient and, except in the first layer, input gradient. */
function countFlops({ moduleCount, exampleCount, layerSizes }: Workload): number {
  const flopsByLayer = layerSizes.slice(1).map((size, index) => (index === 0 ? 4 : 6) * layerSizes[index] * size);
  return moduleCount * exampleCount * flopsByLayer.reduce((sum, flops) => sum + flops);
}

await rebuildIfStale({ allowQuick: false });
await using server = await startStaticServer(LIBRARY_DIRECTORY);
await using browser = await launchChromium();
const page = await browser.newPage();
await page.goto(`${server.url}engine.js`);

const rows: string[][] = [];
for (const group of GROUPS) {
  let baselineGflops: number | undefined;
  for (const workload of group.map((overrides) => ({ ...THESIS_WORKLOAD, ...overrides }))) {
    const durationMs = await page.evaluate(timeEvaluation, workload);
    const gflops = countFlops(workload) / durationMs / 1e6;
    baselineGflops ??= gflops;
    rows.push([
      `${workload.moduleCount} x ${workload.exampleCount}`,
      workload.layerSizes.join(", "),
      [workload.activation, workload.objective, ...(workload.isTied ? [] : ["untied"])].join(", "),
      durationMs.toPrecision(3),
      gflops.toFixed(0),
      (gflops / baselineGflops).toFixed(2),
    ]);
  }
}
console.log(formatTable(["Modules x examples", "Layers", "Kind", "ms", "GFLOP/s", "Relative throughput"], rows));
