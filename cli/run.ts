// `coherence-playground run`: trains many runs in parallel, and writes their final metrics as CSV.
import { readFile } from "node:fs/promises";
import { assignDataFiles, readDataFile } from "./dataFiles.ts";
import { parseFlags } from "./flags.ts";
import { expandGrid, parseArguments, parseLink, parseSeeds } from "./jobs.ts";
import { type Job, type JobResult, runJobs } from "./pool.ts";
import { groupJobsByMetrics, ResultTable } from "./resultTable.ts";
import { openResultWriter, type ResultWriter } from "./resultWriters.ts";
import { createInterruptSignal } from "./terminal.ts";

const OPTIONS = {
  seeds: { type: "string" },
  links: { type: "string" },
  data: { type: "string", multiple: true },
  out: { type: "string" },
  force: { type: "boolean", default: false },
  jobs: { type: "string" },
} as const;

/** Parses each non-blank line of the file at `path` as a link or result line. */
async function readLinksFile(path: string): Promise<Job[]> {
  const lines = (await readFile(path, "utf8")).split(/[\r\n]+/).map((line) => line.trim());
  return lines.filter(Boolean).map(parseLink);
}

function parseWorkerCount(text: string): number {
  if (!/^[1-9]\d{0,2}$/.test(text)) throw new Error(`--jobs must be from 1 to 999, not "${text}".`);
  return Number(text);
}

/** Returns a function that reports each result on standard error, with any error or warning that is new. */
function createProgressReporter(jobCount: number): (result: JobResult) => void {
  const reportedMessages = new Set<string>();
  let finishedCount = 0;
  let failedCount = 0;
  return ({ error, warning }) => {
    finishedCount++;
    if (error) failedCount++;
    // On a terminal, each line replaces the last progress line.
    const { isTTY } = process.stderr;
    if (isTTY) process.stderr.write("\r\x1b[K");
    const message = error ? `Error: ${error}` : warning && `Warning: ${warning}`;
    if (message && !reportedMessages.has(message)) {
      reportedMessages.add(message);
      console.error(message);
    }
    const progress = `${finishedCount} of ${jobCount} runs${failedCount > 0 ? `, ${failedCount} failed` : ""}`;
    process.stderr.write(isTTY && finishedCount < jobCount ? progress : `${progress}\n`);
  };
}

/** Runs the jobs of `table`, and writes each result. After SIGINT or SIGTERM, the remaining jobs get an error row. */
async function runAndWriteJobs(table: ResultTable, writer: ResultWriter, workerCount?: number): Promise<JobResult[]> {
  const signal = createInterruptSignal();
  const reportProgress = createProgressReporter(table.jobs.length);
  const onResult = (result: JobResult, job: Job) => {
    table.addResult(job, result);
    writer.writeResult(job);
    if (!signal.aborted) reportProgress(result);
  };
  // One job of each group goes first, so that the columns are known early.
  const orderedJobs = new Set([...groupJobsByMetrics(table.jobs).map(([job]) => job), ...table.jobs]);
  const results = await runJobs([...orderedJobs], { workerCount, signal, onResult });
  writer.finish?.();
  return results;
}

/** `args` are the arguments after `run`. Throws on a usage error, and sets exit status 1 if any run fails. */
export async function handleRunCommand(args: string[]): Promise<void> {
  const { values: options, positionals } = parseFlags({ args, options: OPTIONS, allowPositionals: true });
  const linksPaths = options.links === undefined ? [] : [options.links];
  let jobs = [await parseArguments(positionals), ...(await Promise.all(linksPaths.map(readLinksFile)))].flat();
  if (jobs.length === 0) throw new Error("run needs links or an experiment. See coherence-playground --help.");
  const dataFiles = await Promise.all((options.data ?? []).map(readDataFile));
  jobs = await assignDataFiles(jobs, dataFiles);
  if (options.seeds !== undefined) {
    if (positionals.some((argument) => argument.startsWith("seed=")))
      throw new Error("Give seed= or --seeds, not both.");
    jobs = expandGrid(jobs, "seed", parseSeeds(options.seeds));
  }
  const workerCount = options.jobs === undefined ? undefined : parseWorkerCount(options.jobs);

  const table = new ResultTable(jobs);
  const inputPaths = [...linksPaths, ...dataFiles.map(({ path }) => path)];
  const writer = openResultWriter(table, { path: options.out, canOverwrite: options.force, inputPaths });
  const results = await runAndWriteJobs(table, writer, workerCount);
  if (results.some(({ error }) => error)) process.exitCode = 1;
}
