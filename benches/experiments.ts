// npm run bench [-- ID... --no-page --runs N]: times each experiment through the library and through the page, with
// its default dataset size and with ten times that, and prints Markdown tables.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { rebuildIfStale } from "../scripts/build/index.ts";
import { importBundle } from "../scripts/build/library.ts";
import { launchChromium } from "../scripts/chromium.ts";
import { formatTable } from "../scripts/docs/markdown.ts";
import { selectExperiments } from "../scripts/selection.ts";
import type { ExperimentInfo } from "../www/client/index.ts";
import { type PageTiming, timePage } from "./pageTiming.ts";
import type { Settings } from "./site.ts";

/** The parameters that set the size of a dataset. */
const DATASET_SIZE_PARAMETERS = ["cases", "sequences", "symbols"];

/** What library.js prints: the median warm run, the phases of a further one, and the duration and memory use of the cold run. */
interface LibraryTiming {
  totalMs: number;
  dataMs: number;
  trainingMs: number;
  evaluationMs: number;
  viewsMs: number;
  coldMs: number;
  peakMemoryMb: number;
  /** The peak minus the idle process's memory. */
  addedMemoryMb: number;
}

interface Measurement<Timing> {
  id: string;
  default: Timing;
  tenfold: Timing;
}

/** Functions that format a cell, by column title. */
type Columns<Timing> = Record<string, (measurement: Measurement<Timing>) => string>;

const SIZE_TITLES = { default: "the default data", tenfold: "ten times the data" };
type DatasetSize = keyof typeof SIZE_TITLES;

const { values: options, positionals: requestedIds } = parseArgs({
  allowPositionals: true,
  allowNegative: true,
  options: { page: { type: "boolean", default: true }, runs: { type: "string", default: "3" } },
});

function timeLibrary(id: string, settings: Settings): LibraryTiming {
  const args = [join(import.meta.dirname, "library.js"), id, JSON.stringify(settings), options.runs];
  return JSON.parse(execFileSync(process.execPath, args, { encoding: "utf8" }));
}

/** Calls `measure` for each of `experiments` at both dataset sizes. */
async function measureBothSizes<Timing>(
  experiments: ExperimentInfo[],
  measure: (id: string, settings: Settings) => Timing | Promise<Timing>,
): Promise<Measurement<Timing>[]> {
  const measurements: Measurement<Timing>[] = [];
  for (const { id, params } of experiments) {
    const sizeParameter = params.find(({ name }) => DATASET_SIZE_PARAMETERS.includes(name));
    if (sizeParameter?.kind !== "integer" || sizeParameter.max < 10 * Number(sizeParameter.default)) {
      console.error(`${id} has no tenfold dataset. benches/page.ts and benches/jobs.ts time it.`);
      continue;
    }
    console.error(id);
    const tenfoldSettings = { [sizeParameter.name]: 10 * Number(sizeParameter.default) };
    measurements.push({ id, default: await measure(id, {}), tenfold: await measure(id, tenfoldSettings) });
  }
  return measurements;
}

function printTable<Timing>(title: string, measurements: Measurement<Timing>[], columns: Columns<Timing>): void {
  const formatters = Object.values(columns);
  const rows = measurements.map((measurement) => [
    `\`${measurement.id}\``,
    ...formatters.map((format) => format(measurement)),
  ]);
  console.log(`\n### ${title}\n\n${formatTable(["Experiment", ...Object.keys(columns)], rows)}`);
}

/** Defines columns that each show one field of the timing at `size`, rounded to an integer. */
function defineFieldColumns<Timing>(size: DatasetSize, fieldsByTitle: Record<string, keyof Timing>): Columns<Timing> {
  const columns: Columns<Timing> = {};
  for (const [title, field] of Object.entries(fieldsByTitle)) {
    columns[title] = (measurement) => Math.round(Number(measurement[size][field])).toLocaleString("en-GB");
  }
  return columns;
}

function printLibraryTables(measurements: Measurement<LibraryTiming>[]): void {
  const fields = {
    "Cold (ms)": "coldMs",
    "Warm (ms)": "totalMs",
    Data: "dataMs",
    Training: "trainingMs",
    Evaluation: "evaluationMs",
    Views: "viewsMs",
    "Peak (MB)": "peakMemoryMb",
  } as const;
  printTable(`The library, with ${SIZE_TITLES.default}`, measurements, {
    ...defineFieldColumns<LibraryTiming>("default", fields),
    "Data and evaluation over training": ({ default: { dataMs, evaluationMs, trainingMs } }) =>
      ((dataMs + evaluationMs) / trainingMs).toFixed(2),
  });
  const formatGrowth = (measurement: Measurement<LibraryTiming>, field: keyof LibraryTiming) =>
    `${(measurement.tenfold[field] / measurement.default[field]).toFixed(1)}x`;
  printTable(`The library, with ${SIZE_TITLES.tenfold}`, measurements, {
    ...defineFieldColumns<LibraryTiming>("tenfold", fields),
    "Growth in time": (measurement) => formatGrowth(measurement, "totalMs"),
    "Growth in memory": (measurement) => formatGrowth(measurement, "addedMemoryMb"),
  });
}

function printPageTables(measurements: Measurement<PageTiming>[]): void {
  for (const size of ["default", "tenfold"] as const) {
    printTable(`The page, with ${SIZE_TITLES[size]}`, measurements, {
      ...defineFieldColumns<PageTiming>(size, { "Library (ms)": "libraryMs", "Page (ms)": "pageMs" }),
      "Page over library": (measurement) => (measurement[size].pageMs / measurement[size].libraryMs).toFixed(2),
      ...defineFieldColumns<PageTiming>(size, {
        "Main thread (ms)": "mainThreadMs",
        "Longest task (ms)": "longestTaskMs",
        "Pause (ms)": "pauseMs",
      }),
    });
  }
}

await rebuildIfStale({ allowQuick: false });
const experiments = selectExperiments(await (await importBundle("index")).experiments(), requestedIds);
printLibraryTables(await measureBothSizes(experiments, timeLibrary));
if (options.page) {
  await using browser = await launchChromium();
  printPageTables(await measureBothSizes(experiments, (id, settings) => timePage(browser, id, settings)));
}
