import { Crash, type Run, type Snapshot } from "../client/index.ts";
import { formatError } from "../common/errors.ts";
import { formatInteger } from "../common/format.ts";
import { sleep } from "../common/timeout.ts";
import { Checkpoints } from "./checkpoints.ts";
import type { ParamValues } from "./parameters.ts";
import type { RunFactory } from "./runConfig.ts";

interface RunListener {
  onSnapshot(snapshot: Snapshot): void;
  onCheckpoint(savedBytes: Uint8Array, step: number): void;
  /** Training reached the end of the schedule. */
  onFinish(): void;
  /** A command failed, and the run is paused in a valid state. */
  onRecoveredError(message: string): void;
  /** The run could not be created or restored, and the controller is closed. */
  onFatalError(message: string): void;
}

/** Most learning happens in the early phase: this fraction of the schedule, or `minStepCount` steps if that is more. */
const EARLY_PHASE = { fraction: 0.03, minStepCount: 60 };

/**
 * Returns the factor on the duration of the current step. It makes time logarithmic in the step, so that the early
 * phase can be watched. Its mean over a schedule is 1.
 */
function computePaceFactor({ step, total: totalSteps, learnsGradually }: Snapshot): number {
  if (learnsGradually || step >= totalSteps) return 1;
  const earlyFraction = Math.max(EARLY_PHASE.fraction, EARLY_PHASE.minStepCount / totalSteps);
  return 1 / ((step / totalSteps + earlyFraction) * Math.log1p(1 / earlyFraction));
}

/**
 * Controls one run, from before its worker is ready until `close`, and restores it after a crash. It accepts commands
 * at any time and runs them in order. Once closed it calls no listener, so no snapshot of an old run reaches the page.
 */
export class RunController {
  readonly #listener: RunListener;
  readonly #checkpoints: Checkpoints;
  #run?: Run;
  /** Resolves when the run has been created or recovered. Each recovery replaces it. */
  #ready: Promise<void>;
  #trainingQueue: Promise<unknown> = Promise.resolve();
  /** Separate from `#trainingQueue`, so that test parameters can change during training. */
  #testQueue: Promise<unknown> = Promise.resolve();
  #trainingAbort?: AbortController;
  #latestSnapshot?: Snapshot;
  #paceSeconds: number | null;
  /** Every test value set so far, to be applied again to a restored run. */
  #testValues: ParamValues = {};
  #isTestUpdateQueued = false;
  #isClosed = false;

  /** Creates the run after `delayMs`, unless it is closed first. `paceSeconds` is as in `Run.setPace`. */
  constructor(factory: RunFactory, delayMs: number, paceSeconds: number | null, listener: RunListener) {
    this.#listener = listener;
    this.#paceSeconds = paceSeconds;
    this.#checkpoints = new Checkpoints(factory, (bytes, step) => this.#isClosed || listener.onCheckpoint(bytes, step));
    this.#ready = this.#createRun(factory, delayMs).catch((error) => this.#closeWithError(formatError(error)));
  }

  /** Trains to the end of the schedule. With `shouldExtend`, a finished run continues for another schedule. */
  startTraining(shouldExtend: boolean) {
    this.#trainingAbort = new AbortController();
    const { signal } = this.#trainingAbort;
    this.#trainingQueue = this.#runAfter(this.#trainingQueue, async (run) => {
      if (signal.aborted || !this.#latestSnapshot) return;
      const { step, total: totalSteps } = this.#latestSnapshot;
      if (shouldExtend || step < totalSteps) await this.#trainSteps(run, totalSteps - (step % totalSteps), signal);
      if (!signal.aborted) this.#listener.onFinish();
    });
  }

  /** Resolves when training has stopped and its last snapshot has been published. */
  pauseTraining() {
    this.#trainingAbort?.abort();
    return this.#trainingQueue;
  }

  trainOneStep() {
    this.#trainingQueue = this.#runAfter(this.#trainingQueue, (run) => {
      // A single step is unpaced. Publishing its snapshot restores the pace.
      run.setPace(null);
      return this.#trainSteps(run, 1);
    });
  }

  setPace(paceSeconds: number | null) {
    this.#paceSeconds = paceSeconds;
    this.#applyPace();
  }

  /** Changes that arrive while the worker is busy are merged, so dragging a slider builds no backlog. */
  setTestValues(changes: ParamValues) {
    this.#testValues = { ...this.#testValues, ...changes };
    if (this.#isTestUpdateQueued) return;
    this.#isTestUpdateQueued = true;
    this.#testQueue = this.#runAfter(this.#testQueue, async (run) => {
      this.#isTestUpdateQueued = false;
      await run.setTest(this.#testValues);
      this.#publishSnapshot(await run.snapshot());
    });
  }

  /** Runs `query` without waiting for training to end. Resolves with `undefined` if it fails or the run is closed. */
  queryRun<T>(query: (run: Run) => Promise<T>): Promise<T | undefined> {
    return this.#runAfter(this.#testQueue, query);
  }

  /** Pauses, and resolves when the step at which training stopped has been checkpointed. */
  async pauseAndCheckpoint() {
    await this.#runAfter(this.pauseTraining(), (run) => this.#checkpoints.saveLatest(run));
  }

  close() {
    this.#isClosed = true;
    this.pauseTraining();
    this.#run?.dispose();
  }

  async #createRun({ createRun, existingRun }: RunFactory, delayMs: number) {
    await sleep(delayMs);
    if (this.#isClosed) return existingRun?.dispose();
    const run = existingRun ?? (await createRun());
    this.#replaceRun(run);
    const snapshot = await run.snapshot();
    this.#publishSnapshot(snapshot);
    if (existingRun || snapshot.step > 0) this.#checkpoints.saveLatest(run);
  }

  #replaceRun(run: Run) {
    this.#run?.dispose();
    this.#run = run;
    if (this.#isClosed) run.dispose();
  }

  async #trainSteps(run: Run, stepCount: number, signal?: AbortSignal) {
    const onSnapshot = (snapshot: Snapshot) => {
      this.#checkpoints.saveLatestIfDue(run);
      this.#publishSnapshot(snapshot);
    };
    await run.train({ steps: stepCount, signal, onSnapshot });
    this.#checkpoints.saveLatest(run);
  }

  #applyPace() {
    const paceFactor = this.#latestSnapshot ? computePaceFactor(this.#latestSnapshot) : 1;
    this.#run?.setPace(this.#paceSeconds === null ? null : this.#paceSeconds * paceFactor);
  }

  /**
   * Runs `command` once `queue` has resolved and the run is ready. If it fails, starts a recovery and returns
   * `undefined`.
   */
  async #runAfter<T>(queue: Promise<unknown>, command: (run: Run) => Promise<T>): Promise<T | undefined> {
    await queue;
    const ready = this.#ready;
    const hasRecoveryStarted = () => ready !== this.#ready;
    await ready;
    if (hasRecoveryStarted()) return this.#runAfter(queue, command);
    if (!this.#run || this.#isClosed) return;
    try {
      return await command(this.#run);
    } catch (error) {
      // Both queues may see the same error, and only the first starts a recovery.
      if (this.#isClosed || hasRecoveryStarted()) return;
      this.pauseTraining();
      this.#ready = this.#recoverRun(this.#run, error).catch(() =>
        this.#closeWithError(`${formatError(error)} Press Reset to start again.`),
      );
    }
  }

  /**
   * Keeps a run that still responds, since it has rolled itself back. Replaces any other from the latest checkpoint.
   */
  async #recoverRun(run: Run, error: unknown) {
    let snapshot = error instanceof Crash ? undefined : await run.snapshot().catch(() => undefined);
    let message = formatError(error);
    if (!snapshot) {
      const restoredRun = await this.#checkpoints.restoreLatest();
      this.#replaceRun(restoredRun);
      await restoredRun.setTest(this.#testValues);
      snapshot = await restoredRun.snapshot();
      message += ` The run is back at its last checkpoint, step ${formatInteger(snapshot.step)}.`;
    }
    this.#publishSnapshot(snapshot);
    if (!this.#isClosed) this.#listener.onRecoveredError(message);
  }

  #publishSnapshot(snapshot: Snapshot) {
    this.#latestSnapshot = snapshot;
    this.#applyPace();
    if (!this.#isClosed) this.#listener.onSnapshot(snapshot);
  }

  #closeWithError(message: string) {
    if (this.#isClosed) return;
    this.close();
    this.#listener.onFatalError(message);
  }
}
