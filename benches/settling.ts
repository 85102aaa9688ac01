// Scores lateral settling and its baselines on several paintings, for seeds 1 to 10, and prints a Markdown table.
// Usage: node benches/settling.ts [TEST_DENSITY]
import { rebuildIfStale } from "../scripts/build/index.ts";
import { importBundle } from "../scripts/build/library.ts";
import { formatTable } from "../scripts/docs/markdown.ts";

const SEED_COUNT = 10;
const PAINTINGS = [
  { word: "DEPTH", ground: "ripples" },
  { word: "HI", ground: "flat" },
  { word: "CORRESPONDENCE", ground: "ripples" },
  { word: "", ground: "square" },
  { word: "", ground: "dome" },
  { word: "", ground: "ripples" },
];
const METRIC_KEYS = [
  "unsettledCorrelation",
  "blurCorrelation",
  "weightedBlurCorrelation",
  "settledCorrelation",
  "blurEdgeAuc",
  "weightedBlurEdgeAuc",
  "settledEdgeAuc",
];

/** Formats the mean and the minimum of `values`, or a dash if the metric is undefined for the painting. */
function formatSummary(values: number[]): string {
  if (values[0] === undefined) return "–";
  const mean = values.reduce((sum, value) => sum + value) / values.length;
  return `${mean.toFixed(3)} (${Math.min(...values).toFixed(3)})`;
}

await rebuildIfStale({ allowQuick: true });
const { createRun } = await importBundle("index");
const testDensity = Number(process.argv[2] ?? 0.03);
const metricsByPainting = PAINTINGS.map((): Record<string, number>[] => []);
for (let seed = 1; seed <= SEED_COUNT; seed++) {
  const run = await createRun("painting", { seed, testDensity });
  await run.train();
  for (const [index, painting] of PAINTINGS.entries()) {
    await run.setTest({ ...painting, settling: true });
    metricsByPainting[index].push(await run.metrics());
  }
  run.dispose();
}

const header = ["Painting", ...METRIC_KEYS, "Seeds that beat the blur"];
const rows = PAINTINGS.map(({ word, ground }, index) => {
  const results = metricsByPainting[index];
  const winCount = results.filter((metrics) => metrics.settledCorrelation > metrics.blurCorrelation).length;
  const summaries = METRIC_KEYS.map((key) => formatSummary(results.map((metrics) => metrics[key])));
  return [word ? `${word} on ${ground}` : ground, ...summaries, String(winCount)];
});
console.log(formatTable(header, rows));
