// node benches/page.ts [ID...]: times the built page against the library in the same Chromium, and measures its
// responsiveness with the default settings and with the largest.
import { rebuildIfStale } from "../scripts/build/index.ts";
import { importBundle } from "../scripts/build/library.ts";
import { launchChromium } from "../scripts/chromium.ts";
import { formatTable } from "../scripts/docs/markdown.ts";
import { selectExperiments } from "../scripts/selection.ts";
import type { ExperimentInfo } from "../www/client/index.ts";
import { timePage, timePause } from "./pageTiming.ts";
import type { Settings } from "./site.ts";

/** Matches parameters that can lengthen a run or its start, but make no step or view larger. */
const RUN_LENGTH_PARAMETERS = /seed|steps|iterations|warmUp|cases/i;

await rebuildIfStale({ allowQuick: false });
const library = await importBundle("index");

/**
 * Returns every integer size parameter at its maximum. If the experiment rejects that, all are moved back by the same
 * fraction, on a log scale, towards their defaults.
 */
async function findLargestSettings({ id, params }: ExperimentInfo): Promise<Settings> {
  const ranges = params
    .filter((parameter) => parameter.kind === "integer")
    .filter(({ name, effect }) => effect === "training" && !RUN_LENGTH_PARAMETERS.test(name))
    .map(({ name, default: defaultValue, max }) => ({ name, min: Number(defaultValue), max }))
    .filter(({ min, max }) => min > 0 && min < max);
  for (let tenths = 10; tenths > 0; tenths--) {
    const entries = ranges.map(({ name, min, max }) => [name, Math.round(min * (max / min) ** (tenths / 10))]);
    const settings = Object.fromEntries(entries);
    const run = await library.createRun(id, settings).catch(() => undefined);
    run?.dispose();
    if (run) return settings;
  }
  throw new Error(`${id} rejects all settings larger than its defaults.`);
}

const formatDurations = (...durationsMs: number[]) => durationsMs.map((durationMs) => durationMs.toFixed(0));

const experiments = selectExperiments(await library.experiments(), process.argv.slice(2));
await using browser = await launchChromium();
const rows: string[][] = [];
for (const experiment of experiments) {
  const timing = await timePage(browser, experiment.id);
  const largestTiming = await timePause(browser, experiment.id, await findLargestSettings(experiment));
  const row = [
    `\`${experiment.id}\``,
    ...formatDurations(timing.libraryMs, timing.pageMs),
    (timing.pageMs / timing.libraryMs).toFixed(2),
    ...formatDurations(timing.mainThreadMs, timing.longestTaskMs, timing.pauseMs),
    ...formatDurations(largestTiming.longestTaskMs, largestTiming.pauseMs, largestTiming.stopMs),
  ];
  console.error(row.join("  "));
  rows.push(row);
}
const header = [
  "Experiment",
  "Library (ms)",
  "Page (ms)",
  "Ratio",
  "Main thread (ms)",
  "Longest task (ms)",
  "Pause (ms)",
];
console.log(formatTable([...header, "Largest: longest task (ms)", "Pause (ms)", "Stop (ms)"], rows));
