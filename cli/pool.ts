// Trains many runs in parallel. The library gives each its own thread.
import { availableParallelism } from "node:os";
import {
  createRun,
  type InputDataByName,
  type Metrics,
  type Run,
  resolveSettings,
  type Snapshot,
  type Value,
} from "../www/client/index.ts";

/** One run to train. */
export interface Job {
  /** The experiment's id. */
  id: string;
  /** Requested values by parameter name, not yet validated. */
  settings: Record<string, Value>;
  /** By default, the run trains to the end of its schedule. */
  stepCount?: number;
  /** The link or result line that the job was parsed from. */
  source?: string;
  /** The user's data, and the paths that it was read from. */
  input?: { data: InputDataByName; paths: string[] };
  /** If set, the job fails with this message instead of running. */
  error?: string;
}

/** A run that diverged has both an `error` and its last finite `metrics`. */
export interface JobResult {
  /** The value of every parameter. */
  resolvedSettings?: Record<string, Value>;
  /** The values that a link to this run must state. */
  overrides?: Record<string, Value>;
  metrics?: Metrics;
  warning?: string;
  details?: Pick<Snapshot, "terms" | "scoreLabel" | "given" | "readouts">;
  error?: string;
}

export interface PoolOptions {
  /** Fills in `JobResult.details`, at the cost of one snapshot per run. */
  includeDetails?: boolean;
  /** By default, one per core. */
  workerCount?: number;
  /** Aborting makes every unfinished job fail. */
  signal?: AbortSignal;
  /** Called once for each job, as it ends. */
  onResult?(result: JobResult, job: Job): void;
}

const ABORTED_RESULT: JobResult = { error: "Stopped before it finished." };

async function runJob(job: Job, { includeDetails, signal }: PoolOptions): Promise<JobResult> {
  if (signal?.aborted) return ABORTED_RESULT;
  if (job.error) return { error: job.error };
  const result: JobResult = {};
  let run: Run | undefined;
  try {
    ({ values: result.resolvedSettings, chosen: result.overrides } = await resolveSettings(job.id, job.settings));
    run = await createRun(job.id, job.settings, { data: job.input?.data });
    const { warning, ...metrics } = await run.train({ steps: job.stepCount, signal });
    if (signal?.aborted) return ABORTED_RESULT;
    Object.assign(result, { metrics, warning });
    if (includeDetails) {
      const { terms, scoreLabel, given, readouts } = await run.snapshot();
      result.details = { terms, scoreLabel, given, readouts };
    }
  } catch (error) {
    result.error = error instanceof Error ? error.message : String(error);
    result.metrics = await run?.metrics().catch(() => undefined);
  } finally {
    run?.dispose();
  }
  return result;
}

/** Returns one result per job, in order. A job that fails, even by crashing its worker, does not affect the others. */
export async function runJobs(jobs: Job[], options: PoolOptions = {}): Promise<JobResult[]> {
  const { workerCount = availableParallelism(), onResult } = options;
  const results: JobResult[] = [];
  // All consumers share this iterator, so each job is taken once.
  const queue = jobs.entries();

  async function consumeQueue(): Promise<void> {
    for (const [jobIndex, job] of queue) {
      // `train` adds a listener to its signal, and Node warns of a leak if one signal has more than ten.
      const signal = options.signal && AbortSignal.any([options.signal]);
      results[jobIndex] = await runJob(job, { ...options, signal });
      onResult?.(results[jobIndex], job);
    }
  }

  await Promise.all(Array.from({ length: workerCount }, consumeQueue));
  return results;
}
