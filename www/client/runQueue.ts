import { readAsset } from "./assets.ts";
import type { Core } from "./engine.ts";
import type { InputDataByName, RequestedValues } from "./inputs.ts";
import { type EnqueueCall, TrainingLoop, type TrainRequest } from "./trainingLoop.ts";
import type { BackendChoice, CoreRun, Value } from "./wasm/bindings/core.js";

/** What a run is created from: the user's data, and an experiment with its settings or a saved run. */
export type RunSource = { data: InputDataByName } & (
  | { id: string; overrides: Record<string, Value> }
  | { savedBytes: Uint8Array }
);

/** Passes `message` to the core's `handleWorkerMessage` in the worker `workerIndex`, and resolves with the reply. */
export type WorkerPool = (workerIndex: number, message: Uint8Array) => Promise<Uint8Array>;

export const DISPOSED_MESSAGE = "This run has been disposed of.";

/**
 * Owns one `CoreRun` and serialises calls to it, because the core throws if a call overlaps one that has not settled.
 */
export class RunQueue {
  readonly #coreRun: CoreRun;
  #lastCall: Promise<unknown> = Promise.resolve();
  #trainingLoop?: TrainingLoop;
  #isFreed = false;

  private constructor(coreRun: CoreRun) {
    this.#coreRun = coreRun;
  }

  static async create(
    { CoreRun }: Core,
    source: RunSource,
    backend: BackendChoice,
    workerPool?: WorkerPool,
  ): Promise<RunQueue> {
    const coreRun =
      "savedBytes" in source
        ? await CoreRun.load(source.savedBytes, backend, source.data, readAsset, workerPool)
        : await CoreRun.create(source.id, source.overrides, backend, source.data, readAsset, workerPool);
    return new RunQueue(coreRun);
  }

  computeMetrics() {
    return this.#enqueueCall((run) => run.metrics());
  }

  getHistory() {
    return this.#enqueueCall((run) => run.history());
  }

  getConfig() {
    return this.#enqueueCall((run) => run.setup());
  }

  takeSnapshot() {
    return this.#enqueueCall((run) => run.snapshot());
  }

  setTestParameters(changes: RequestedValues) {
    return this.#enqueueCall((run) => run.setTest(changes));
  }

  sampleExamples(count: number) {
    return this.#enqueueCall((run) => run.sample(count));
  }

  predictBatch(inputs: unknown) {
    return this.#enqueueCall((run) => run.predict(inputs));
  }

  predictImages(images: InputDataByName) {
    return this.#enqueueCall((run) => run.predictPictures(images));
  }

  saveRun() {
    return this.#enqueueCall((run) => run.save());
  }

  saveCheckpoint() {
    return this.#enqueueCall(async (run) => ({ step: run.step(), saved: await run.checkpoint() }));
  }

  exportFile(name: string) {
    return this.#enqueueCall((run) => run.export(name));
  }

  /** Stops training, and frees the run once the queued calls have finished. Later calls reject. */
  freeRun() {
    this.stopTraining();
    const freed = this.#enqueueCall((run) => run.free());
    this.#isFreed = true;
    return freed;
  }

  /** Starts a training loop, and returns its first update. */
  startTraining(request: TrainRequest) {
    this.#trainingLoop = new TrainingLoop(request, this.#enqueueCall);
    return this.waitForUpdate();
  }

  /** Returns the next update of the loop that `startTraining` started. */
  waitForUpdate() {
    return (this.#trainingLoop as TrainingLoop).waitForUpdate();
  }

  async setPace(paceSeconds: number | null) {
    if (this.#trainingLoop) this.#trainingLoop.paceSeconds = paceSeconds;
  }

  async stopTraining() {
    this.#trainingLoop?.stop();
  }

  /** Cancels the training loop, and returns to `step`, which is that of one of the last two snapshots. */
  revertToStep(step: number) {
    this.#trainingLoop?.cancel();
    return this.#enqueueCall((run) => run.revertToStep(step));
  }

  readonly #enqueueCall: EnqueueCall = (call) => {
    if (this.#isFreed) return Promise.reject(new Error(DISPOSED_MESSAGE));
    const result = this.#lastCall.then(() => call(this.#coreRun));
    this.#lastCall = result.catch(() => {});
    return result;
  };
}
