import type { InputDataByName } from "./inputs.ts";
import type { RunRequest, RunTransport } from "./runTransport.ts";
import { StopDeadline } from "./stopDeadline.ts";
import {
  splitRows,
  toInputDataRecord,
  toValueRecord,
  validateBatchSize,
  validateCount,
  validateOptions,
} from "./validation.ts";
import type { Metrics, RunSetup, Sample, Snapshot, Value } from "./wasm/bindings/core.js";

export interface TrainOptions {
  /** The number of steps to take. By default, the rest of the schedule. */
  steps?: number;
  /**
   * Aborting pauses the run, and `train` then resolves. With `onSnapshot`, a run that is slow to stop goes back to its
   * latest snapshot.
   */
  signal?: AbortSignal;
  /**
   * Called at least 20 times per schedule. Training waits for it and for any promise that it returns, so an abort inside
   * it stops at that step.
   */
  onProgress?: (metrics: Metrics) => unknown;
  /** Called up to 25 times a second in a paced run. In an unpaced one, seldom enough to cost training little time. */
  onSnapshot?: (snapshot: Snapshot) => void;
}

/** The metrics of the last step taken. `warning` is present if the score may mislead, as after overfitting. */
export type TrainResult = Metrics & { warning?: string };

const MAX_STEP_COUNT = 100_000_000;
const MAX_SAMPLE_COUNT = 1_000_000;

function toTrainResult(metrics: Metrics, warning: string | undefined): TrainResult {
  return Object.assign({ ...metrics }, warning && { warning });
}

/** One training run of an experiment. Its methods may be called at any time, even during training. */
export class Run {
  readonly #transport: RunTransport;
  #paceSeconds: number | null = null;
  #lastTrainCall: Promise<unknown> = Promise.resolve();
  /** The result for the latest snapshot, unless training has since reported a later step, or a test parameter changed. */
  #latestSnapshotResult?: TrainResult;
  #pendingSnapshotCount = 0;

  /** Use `createRun` or `loadRun`. */
  constructor(transport: RunTransport) {
    this.#transport = transport;
  }

  /** Trains, and resolves with the metrics of the last step taken. A second call waits for the first. */
  train(options: TrainOptions = {}): Promise<TrainResult> {
    const result = this.#lastTrainCall.then(() => this.#trainSteps(options));
    this.#lastTrainCall = result.catch(() => {});
    return result;
  }

  /**
   * Limits the step rate so that a whole schedule takes `seconds`; null, the default, is no limit. Results are
   * unaffected.
   */
  setPace(seconds: number | null): void {
    if (seconds !== null && !(seconds > 0)) throw new Error(`"seconds" must be above 0 or null, not ${seconds}.`);
    this.#paceSeconds = seconds;
    this.#sendCommand((queue) => queue.setPace(seconds));
  }

  /** Returns the metrics of the current step. */
  metrics(): Promise<Metrics> {
    return this.#transport.sendRequest((queue) => queue.computeMetrics());
  }

  /** Returns the metrics at evenly spaced earlier steps, and at the current one. */
  history(): Promise<Metrics[]> {
    return this.#transport.sendRequest((queue) => queue.getHistory());
  }

  /** Returns the experiment id, settings and user data from which `createRun` recreates this run, untrained. */
  setup(): Promise<RunSetup> {
    return this.#transport.sendRequest((queue) => queue.getConfig());
  }

  /** Returns the metrics and the data of every panel that the page draws, at the current step. */
  async snapshot(): Promise<Snapshot> {
    this.#pendingSnapshotCount++;
    try {
      const snapshot = await this.#transport.sendRequest((queue) => queue.takeSnapshot());
      this.#latestSnapshotResult = toTrainResult(snapshot.metrics, snapshot.notice);
      return snapshot;
    } finally {
      this.#pendingSnapshotCount--;
    }
  }

  /** Changes parameters whose `effect` is "test". The weights are unaffected. */
  async setTest(changes: Record<string, Value> | URLSearchParams): Promise<void> {
    const values = toValueRecord(changes);
    this.#latestSnapshotResult = undefined;
    return this.#transport.sendRequest((queue) => queue.setTestParameters(values));
  }

  /** Generates `count` new examples: `inputs` as `predict` takes them, and the ground truth of each. */
  async sample(count: number): Promise<Sample> {
    validateCount("count", count, MAX_SAMPLE_COUNT);
    return this.#transport.sendRequest((queue) => queue.sampleExamples(count));
  }

  /** Maps unscaled `inputs`, `[example, input]` or `[sequence, frame, input]`, to one row of outputs each. */
  predict(inputs: readonly ArrayLike<number>[] | readonly (readonly ArrayLike<number>[])[]): Promise<number[][]>;
  /** The same, for row-major `data` of that `shape`. */
  predict(inputs: { data: ArrayLike<number>; shape: readonly number[] }): Promise<number[][]>;
  /** Maps `images`, named as in the `data` option, to one value per pixel, row-major. */
  predict(images: InputDataByName): Promise<Float32Array>;
  async predict(given: unknown): Promise<unknown> {
    const shapedArray = given as Parameters<typeof splitRows>[0];
    const inputs = Array.isArray(shapedArray?.shape) ? splitRows(shapedArray) : given;
    if (typeof inputs === "object" && inputs !== null && !(Symbol.iterator in inputs)) {
      const images = toInputDataRecord(inputs as InputDataByName);
      return this.#transport.sendRequest((queue) => queue.predictImages(images));
    }
    validateBatchSize(inputs);
    return this.#transport.sendRequest((queue) => queue.predictBatch(inputs));
  }

  /** Returns a safetensors file, from which `loadRun` continues bit for bit as this run would. */
  save(): Promise<Uint8Array> {
    return this.#transport.sendRequest((queue) => queue.saveRun());
  }

  /**
   * As `save`, but keeps a table whole, and leaves out a collection of pictures, which `loadRun` then needs as `data`.
   * Also returns the step, which is unknown during training.
   */
  checkpoint(): Promise<{ step: number; saved: Uint8Array }> {
    return this.#transport.sendRequest((queue) => queue.saveCheckpoint());
  }

  /** Returns one of the files that a snapshot lists in `exports`, such as "features.csv". */
  export(name: string): Promise<Uint8Array> {
    return this.#transport.sendRequest((queue) => queue.exportFile(String(name)));
  }

  /** Frees the run's memory. Pending and later calls reject. */
  dispose(): void {
    this.#transport.close();
  }

  async #trainSteps(options: TrainOptions): Promise<TrainResult> {
    validateOptions(options, ["steps", "signal", "onProgress", "onSnapshot"]);
    const { steps, signal, onProgress, onSnapshot } = options;
    if (steps !== undefined) validateCount("steps", steps, MAX_STEP_COUNT);
    const request = {
      stepCount: signal?.aborted ? 0 : steps,
      paceSeconds: this.#paceSeconds,
      reportsMetrics: !!onProgress,
      reportsSnapshots: !!onSnapshot,
    };
    const stopTraining = () => this.#sendCommand((queue) => queue.stopTraining());
    signal?.addEventListener("abort", stopTraining);
    const stopDeadline = new StopDeadline(onSnapshot && signal);
    try {
      let pendingUpdate = this.#transport.sendRequest((queue) => queue.startTraining(request));
      for (;;) {
        const revertedResult = (await stopDeadline.expiresBefore(pendingUpdate)) && this.#revertToLatestSnapshot();
        if (revertedResult) return revertedResult;
        const { metrics, snapshot, warning, hasProgressed, isFinal } = await pendingUpdate;
        if (hasProgressed) {
          this.#latestSnapshotResult = snapshot && toTrainResult(metrics, warning);
          await onProgress?.(metrics);
        }
        if (snapshot) onSnapshot?.(snapshot);
        if (isFinal) return toTrainResult(metrics, warning);
        pendingUpdate = this.#transport.sendRequest((queue) => queue.waitForUpdate());
      }
    } catch (error) {
      this.#latestSnapshotResult = undefined;
      stopTraining();
      throw error;
    } finally {
      stopDeadline.cancel();
      signal?.removeEventListener("abort", stopTraining);
    }
  }

  /** Returns the result for the step to which later calls find the run reverted, or undefined if there is none. */
  #revertToLatestSnapshot(): TrainResult | undefined {
    const result = this.#latestSnapshotResult;
    if (!result || this.#pendingSnapshotCount > 0) return undefined;
    this.#sendCommand((queue) => queue.revertToStep(result.step));
    return toTrainResult(result, result.warning);
  }

  /** Sends `command` and ignores its result. If the run has ended, the next request reports that. */
  #sendCommand(command: RunRequest<unknown>): void {
    this.#transport.sendRequest(command).catch(() => {});
  }
}
