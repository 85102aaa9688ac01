import type { Metrics, Run, Value } from "../../client/index.ts";
import { formatError } from "../../common/errors.ts";
import { clamp } from "../../common/math.ts";
import type { LoadedFiles } from "../../state/loadedFiles.ts";
import type { ParamValues } from "../../state/parameters.ts";
import { createConfiguredRun } from "../../state/runConfig.ts";
import { carryUserInputs } from "../../state/userInputs.ts";
import type { SweepConfig } from "./sweepConfig.ts";

const MIN_WORKER_COUNT = 2;
/** Each worker holds a run's training set, so memory limits the pool as well as the core count does. */
const MAX_WORKER_COUNT = 8;

/** One run of a sweep. */
export interface Trial {
  value: Value;
  seed: number;
  status: "waiting" | "running" | "done" | "failed" | "cancelled";
  /** The completed fraction of its schedule. */
  progress: number;
  /** The final metrics, if it is done. */
  metrics?: Metrics;
  /** What its score measures, which may depend on the swept value. Set once its run exists. */
  scoreLabel?: string;
  /** The error message, if it failed. */
  error?: string;
}

/** Returns the parameter values from which `trial` is created. A preset replaces settings as it does on the page. */
export function getTrialOverrides(config: SweepConfig, { value, seed }: Trial): ParamValues {
  const { experiment, overrides, filesKey, param } = config;
  if (param.name === "preset")
    return { ...carryUserInputs(experiment, overrides, { preset: value }, !!filesKey), seed };
  return { ...overrides, [param.name]: value, seed };
}

const isUnfinished = ({ status }: Trial) => status === "waiting" || status === "running";

/** Trains the runs of a `SweepConfig` on the CPU, in a pool of workers. */
export class Sweep {
  readonly config: SweepConfig;
  /** In order of seed, so that every value has a result early. */
  readonly trials: Trial[];
  /** Called whenever a trial changes. */
  onChange?: () => void;
  readonly #activeRuns = new Set<Run>();

  /** `trials` are those of a stored sweep. */
  constructor(config: SweepConfig, trials?: Trial[]) {
    this.config = config;
    this.trials =
      trials ??
      config.seeds.flatMap((seed) =>
        config.values.map((value): Trial => ({ value, seed, status: "waiting", progress: 0 })),
      );
  }

  /** Trains the waiting trials on `files`, and calls `onTrialEnd` after each. */
  start(files: LoadedFiles, onTrialEnd: () => void) {
    // One core is left for the page.
    const workerCount = clamp((navigator.hardwareConcurrency || 0) - 1, MIN_WORKER_COUNT, MAX_WORKER_COUNT);
    for (let workerIndex = 0; workerIndex < workerCount; workerIndex++) this.#runWaitingTrials(files, onTrialEnd);
  }

  get isRunning(): boolean {
    return this.trials.some(isUnfinished);
  }

  /** Finished trials keep their results. */
  cancel() {
    for (const trial of this.trials.filter(isUnfinished)) trial.status = "cancelled";
    for (const run of this.#activeRuns) run.dispose();
    this.onChange?.();
  }

  /** Claims and trains one waiting trial after another. */
  async #runWaitingTrials(files: LoadedFiles, onTrialEnd: () => void) {
    for (const trial of this.trials) {
      if (trial.status !== "waiting") continue;
      trial.status = "running";
      await this.#trainTrial(trial, files).then(
        (metrics) => this.#updateTrial(trial, { status: "done", progress: 1, metrics }),
        (error) => this.#updateTrial(trial, { status: "failed", progress: 1, error: formatError(error) }),
      );
      onTrialEnd();
    }
  }

  /** Returns the final metrics, or `undefined` if the trial was cancelled while its run was being created. */
  async #trainTrial(trial: Trial, files: LoadedFiles): Promise<Metrics | undefined> {
    const run = await createConfiguredRun(
      { ...this.config, files, overrides: getTrialOverrides(this.config, trial) },
      "cpu",
    );
    this.#activeRuns.add(run);
    try {
      if (trial.status === "cancelled") return;
      const { total: totalSteps, scoreLabel } = await run.snapshot();
      trial.scoreLabel = scoreLabel;
      const metrics = await run.train({
        onProgress: ({ step }) => this.#updateTrial(trial, { progress: step / totalSteps }),
      });
      if (!Number.isFinite(metrics.score)) throw new Error("Its score is not finite.");
      return metrics;
    } finally {
      this.#activeRuns.delete(run);
      run.dispose();
    }
  }

  #updateTrial(trial: Trial, changes: Partial<Trial>) {
    if (trial.status === "cancelled") return;
    Object.assign(trial, changes);
    this.onChange?.();
  }
}
