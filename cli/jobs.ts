// Parses the arguments of `coherence-playground run` into jobs.
import { type ExperimentInfo, experiments, resolveSettings } from "../www/client/index.ts";
import { splitLink } from "../www/common/link.ts";
import type { Job } from "./pool.ts";

const MAX_RUN_COUNT = 100_000;

function validateRunCount(runCount: number): void {
  if (runCount > MAX_RUN_COUNT) throw new Error(`That is ${runCount} runs, and the limit is ${MAX_RUN_COUNT}.`);
}

/** Expands a list of numbers and inclusive ranges: "1-3,7" gives the seeds 1, 2, 3 and 7. */
export function parseSeeds(text: string): string[] {
  return text.split(",").flatMap((range) => {
    const [, first, last = first] = /^\s*(\d+)(?:-(\d+))?\s*$/.exec(range) ?? [];
    const seedCount = Number(last) - Number(first) + 1;
    if (!(seedCount > 0)) throw new Error(`--seeds takes numbers and ranges such as 1-10,15, not "${range}".`);
    validateRunCount(seedCount);
    return Array.from({ length: seedCount }, (_, index) => String(Number(first) + index));
  });
}

/** Returns the Cartesian product of `jobs` with the `values` of one parameter. */
export function expandGrid(jobs: Job[], parameterName: string, values: string[]): Job[] {
  validateRunCount(jobs.length * values.length);
  return jobs.flatMap((job) =>
    values.map((value) => ({ ...job, settings: { ...job.settings, [parameterName]: value } })),
  );
}

/**
 * Parses a link, or a line from "Copy result", which also gives the step count. Any other `line` becomes a job that
 * fails, so that it gets a row in the CSV.
 */
export function parseLink(line: string): Job {
  const { id, requestedValues: settings } = splitLink(/#\/\S*/.exec(line)?.[0] ?? line);
  const stepText = /\| step (\d+) \|/.exec(line)?.[1];
  return { id, settings, stepCount: stepText === undefined ? undefined : Number(stepText), source: line };
}

/**
 * Returns the names of the files that the job's result line says were loaded, as JSON strings. Returns `undefined` if
 * the job is not from a result line.
 */
export function listNamedFiles({ source = "", stepCount }: Job): string[] | undefined {
  // A name whose quotation marks were altered is still listed, so that the line is not run without its file.
  const matches = source.normalize().matchAll(/\bwith the file\s*("(?:[^"\\]|\\.)*"|[^|]*)/g);
  const names = Array.from(matches, ([, name]) => name);
  return names.length > 0 || stepCount !== undefined ? names : undefined;
}

/**
 * Returns a job for each combination of `assignments`, each `NAME=VALUE,VALUE`. A repeated name accumulates values.
 * The value of a text or formula parameter is not split at commas.
 */
async function parseGrid({ id, params }: ExperimentInfo, assignments: string[]): Promise<Job[]> {
  const valuesByName = new Map<string, string[]>();
  for (const assignment of assignments) {
    const [, name, valueText] = /^([^=]+)=(.*)$/s.exec(assignment) ?? [];
    if (!name) throw new Error(`"${assignment}" should be NAME=VALUE,VALUE.`);
    const parameter = params.find((candidate) => candidate.name === name);
    const values = parameter?.kind === "text" || parameter?.kind === "formula" ? [valueText] : valueText.split(",");
    valuesByName.set(name, [...(valuesByName.get(name) ?? []), ...values]);
  }
  let jobs: Job[] = [{ id, settings: {} }];
  for (const [name, values] of valuesByName) jobs = expandGrid(jobs, name, values);
  // An unknown name, or a constant such as `formula.weight` that the formula lacks, would fail every run. This throws
  // the library's error for it before any starts.
  const { settings } = jobs[0];
  for (const name of [...valuesByName.keys()].filter((name) => !params.some((parameter) => parameter.name === name))) {
    const [formulaName] = name.split(".");
    await resolveSettings(id, {
      preset: settings.preset,
      [formulaName]: settings[formulaName],
      [name]: settings[name],
    });
  }
  return jobs;
}

/** Parses the positional arguments: either links, or an experiment's id followed by assignments. */
export async function parseArguments(positionals: string[]): Promise<Job[]> {
  if (positionals.length === 0) return [];
  if (positionals[0].includes("#/")) return positionals.map(parseLink);
  const [id, ...assignments] = positionals;
  // Throws if the id is unknown.
  await resolveSettings(id);
  const [experiment] = (await experiments()).filter((candidate) => candidate.id === id);
  return parseGrid(experiment, assignments);
}
