// The rows and columns of the CSV that `run` writes.
import { version } from "../package.json";
import { formatLink } from "../www/common/link.ts";
import type { Job, JobResult } from "./pool.ts";

type ResultRow = Record<string, string | number | boolean | undefined>;

/** Has a column for the seed, for each parameter that any job sets, and for each metric that has been reported. */
export class ResultTable {
  readonly jobs: Job[];
  readonly #rowsByJob = new Map<Job, ResultRow>();
  readonly #parameterNames: string[];
  readonly #metricNames = new Set<string>();
  /** Holds the link or result line. `senses` has a parameter called "source". */
  readonly #sourceColumn: string;

  constructor(jobs: Job[]) {
    this.jobs = jobs;
    this.#parameterNames = [...new Set(["seed", ...jobs.flatMap(({ settings }) => Object.keys(settings))])];
    this.#sourceColumn = this.#parameterNames.includes("source") ? "sourceLine" : "source";
  }

  addResult(job: Job, result: JobResult): void {
    const { resolvedSettings = job.settings, overrides = job.settings, metrics = {}, error, warning } = result;
    for (const name of Object.keys(metrics)) this.#metricNames.add(name);
    this.#rowsByJob.set(job, {
      ...metrics,
      ...Object.fromEntries(this.#parameterNames.map((name) => [name, resolvedSettings[name] ?? job.settings[name]])),
      experiment: job.id,
      error,
      link: formatLink(job.id, overrides),
      version,
      [this.#sourceColumn]: job.source,
      dataFile: job.input?.paths.join(", "),
      warning,
    });
  }

  /** Returns `undefined` if `job` has not ended. */
  getRow(job: Job): ResultRow | undefined {
    return this.#rowsByJob.get(job);
  }

  listColumns(): string[] {
    const leadingColumns = ["experiment", ...this.#parameterNames, "step", "score", "objective", "error", "link"];
    return [
      ...new Set([...leadingColumns, "version", ...this.#metricNames, this.#sourceColumn, "dataFile", "warning"]),
    ];
  }
}

/** Groups the jobs that usually report the same metrics. */
export function groupJobsByMetrics(jobs: Job[]): Job[][] {
  const groups = new Map<string, Job[]>();
  for (const job of jobs) {
    const key = `${job.id} ${job.settings.preset ?? "default"} ${job.settings.formula}`;
    const group = groups.get(key) ?? [];
    group.push(job);
    groups.set(key, group);
  }
  return [...groups.values()];
}
