// node benches/library.js ID [SETTINGS_JSON] [RUN_COUNT]: times unpaced runs of the built library, each with a first
// and a last snapshot, and prints a `LibraryTiming` as JSON. experiments.ts starts one process per measurement, so that
// the first run is cold and the peak memory is that experiment's alone. This file is JavaScript, because Node's
// TypeScript loader would add to that peak.
import { readFile } from "node:fs/promises";
import { loadEngine } from "../lib/engine.js";
import { createRun } from "../lib/index.js";

/** No further warm run starts after this time. */
const TIME_BUDGET_MS = 2000;

const [id, settingsJson = "{}", maxRunCount = "3"] = process.argv.slice(2);

async function timeRun() {
  const startTime = performance.now();
  const run = await createRun(id, JSON.parse(settingsJson), { backend: "cpu" });
  await run.snapshot();
  await run.train();
  await run.snapshot();
  const totalMs = performance.now() - startTime;
  run.dispose();
  return totalMs;
}

/** Repeats the run in this thread, since the profiler of a run's worker cannot be read. */
async function timePhases() {
  const engine = await loadEngine();
  const readAsset = (name) => readFile(new URL(`../lib/wasm/data/${name}`, import.meta.url));
  engine.startStopwatch();
  const run = await engine.CoreRun.create(id, JSON.parse(settingsJson), "cpu", {}, readAsset);
  await run.snapshot();
  await run.advance(run.total());
  await run.snapshot();
  const [dataMs, trainingMs, evaluationMs, viewsMs] = engine.readStopwatch();
  return { dataMs, trainingMs, evaluationMs, viewsMs };
}

const idleMemoryMb = process.memoryUsage.rss() / 1e6;
const coldMs = await timeRun();
const peakMemoryMb = (process.resourceUsage().maxRSS * 1024) / 1e6;

const warmDurationsMs = [];
const deadline = performance.now() + TIME_BUDGET_MS;
do warmDurationsMs.push(await timeRun());
while (warmDurationsMs.length < Number(maxRunCount) && performance.now() < deadline);
const totalMs = warmDurationsMs.toSorted((a, b) => a - b)[(warmDurationsMs.length - 1) >> 1];

const phases = await timePhases();
console.log(JSON.stringify({ ...phases, totalMs, coldMs, peakMemoryMb, addedMemoryMb: peakMemoryMb - idleMemoryMb }));
