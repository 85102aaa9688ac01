// npm run reproduce [-- --quick ID...]: trains every preset of all experiments, or of those named, and regenerates
// their sections of docs/results.md.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import type { ExperimentInfo } from "../www/client/index.ts";
import { buildProject } from "./build/index.ts";
import { importBundle } from "./build/library.ts";
import {
  BENCHMARKED_IDS,
  formatResultsPage,
  formatResultsSection,
  parseSections,
  type RunResult,
  SEED_COUNTS,
} from "./docs/results.ts";
import { selectExperiments } from "./selection.ts";
import { exitWithError, PROJECT_ROOT } from "./shell.ts";

const RESULTS_PATH = join(PROJECT_ROOT, "docs", "results.md");

/** Trains each preset of an experiment with each of its seeds. Exits if a run fails. */
async function trainPresets({ id, presets }: ExperimentInfo): Promise<RunResult[]> {
  const jobs = presets.flatMap((preset) => {
    const seedCount = preset === "default" ? SEED_COUNTS.default : SEED_COUNTS.other;
    return Array.from({ length: seedCount }, (_, index) => ({ id, settings: { preset, seed: index + 1 } }));
  });
  console.log(`${id}: ${jobs.length} runs`);
  const { runJobs } = await importBundle("pool");
  return (await runJobs(jobs, { includeDetails: true })).map(({ error, metrics, details }, index) => {
    const { settings } = jobs[index];
    if (error || !details) exitWithError(`${id} with ${JSON.stringify(settings)}: ${error}`);
    return { preset: settings.preset, details, metrics: { ...details.terms, ...metrics } };
  });
}

const { values: options, positionals: requestedIds } = parseArgs({
  options: { quick: { type: "boolean" } },
  allowPositionals: true,
});
await buildProject({ isQuick: options.quick });
const catalogue = await (await importBundle("index")).experiments();

const sections = parseSections(existsSync(RESULTS_PATH) ? readFileSync(RESULTS_PATH, "utf8") : "");
for (const experiment of selectExperiments(catalogue, requestedIds)) {
  if (requestedIds.length === 0 && BENCHMARKED_IDS.includes(experiment.id)) continue;
  sections.set(experiment.id, formatResultsSection(experiment, await trainPresets(experiment)));
  // Written after each experiment, so that an interrupted run keeps its progress.
  writeFileSync(RESULTS_PATH, formatResultsPage(catalogue.flatMap(({ id }) => sections.get(id) ?? [])));
}
