import type { BackendChoice, Run } from "../client/index.ts";
import { schedulePrefetch } from "../common/prefetchGate.ts";
import { createBlobKey } from "../storage/blobStore.ts";
import type { RunRecord } from "../storage/runRecord.ts";
import { type CurvesByQuantity, extractCurves } from "./curves.ts";
import { getFilesKey } from "./fileStore.ts";
import { describeMissingData } from "./missingData.ts";
import type { ParamValues } from "./parameters.ts";
import { isPinned } from "./pins.ts";
import { createRestoringFactory } from "./restoreRun.ts";
import { RewindController } from "./rewindController.ts";
import { createConfiguredRun, type RunFactory } from "./runConfig.ts";
import { RunController } from "./runController.ts";
import { getCurrentPins, getCurrentSnapshot, isScheduleComplete, type SessionState } from "./sessionState.ts";
import type { StateContainer } from "./stateContainer.ts";
import { findRunRecord, type WorkStore } from "./workStore.ts";

/** The source of a run. With neither `record` nor `factory`, it is a new, untrained one. */
interface ReplaceOptions {
  /** A stored run to restore. */
  record?: RunRecord;
  factory?: RunFactory;
  /** Time before the run is created. */
  delayMs?: number;
}

/** Starts, pauses, rewinds and replaces a session's run, and reflects its progress in the session's state. */
export class TrainingController {
  readonly #container: StateContainer;
  readonly #store?: WorkStore;
  #runController?: RunController;
  #rewindController?: RewindController;

  constructor(container: StateContainer, store?: WorkStore) {
    this.#container = container;
    this.#store = store;
  }

  /** True if a run exists or is being created. */
  get hasRun(): boolean {
    return this.#runController !== undefined;
  }

  /** Trains to the end of the schedule. With `shouldExtend`, a finished run continues for another schedule. */
  start(shouldExtend = true) {
    if (this.#container.state.isTraining || this.#reportMissingData()) return;
    if (!this.hasRun) this.resetRun();
    this.#rewindController?.stopReplay();
    this.#container.update({ isTraining: true, rewoundEntry: undefined, undoOffer: undefined });
    this.#runController?.startTraining(shouldExtend);
  }

  /** Starts training, unless the run has completed its schedule. */
  completeSchedule() {
    if (!isScheduleComplete(getCurrentSnapshot(this.#container.state))) this.start(false);
  }

  pause() {
    const paused = this.#runController?.pauseTraining();
    if (!this.#container.state.isTraining) return;
    this.#container.update({ isTraining: false, isPausing: true });
    Promise.resolve(paused).then(() => this.#container.update({ isPausing: false }));
  }

  trainOneStep() {
    if (this.#reportMissingData()) return;
    this.pause();
    this.#container.update({ rewoundEntry: undefined, undoOffer: undefined });
    this.#runController?.trainOneStep();
  }

  /** Pauses, and shows `step`, one of the state's `timelineSteps`. */
  rewindToStep(step: number) {
    this.pause();
    this.#rewindController?.showStep(step);
  }

  setPace(paceSeconds: number | null) {
    this.#container.update({ paceSeconds });
    this.#runController?.setPace(paceSeconds);
  }

  /** Moves the run to `backend`, at its current step. */
  async setBackend(backend: BackendChoice) {
    const runController = this.#runController;
    const hasStarted = this.#container.state.isTraining || !!findRunRecord(this.#container.state.runKey)?.step;
    this.#container.update({ backend, errors: [], isRestarting: !!runController });
    if (hasStarted) await runController?.pauseAndCheckpoint();
    if (runController !== this.#runController) return;
    this.replaceRun({ backend }, { record: findRunRecord(this.#container.state.runKey) });
  }

  setTestValues(changes: ParamValues) {
    this.#runController?.setTestValues(changes);
  }

  /**
   * Runs `query` on the run at the step that is shown, even during training. If that fails, reports the error and
   * returns `undefined`.
   */
  async queryRun<T>(query: (run: Run) => Promise<T>): Promise<T | undefined> {
    const { rewoundEntry } = this.#container.state;
    if (rewoundEntry) return this.#rewindController?.queryPastRun(rewoundEntry, query);
    return this.#runController?.queryRun(query);
  }

  /** Replaces the run by an untrained, paused one with the same settings. */
  resetRun() {
    this.replaceRun({ isTraining: false, errors: [] });
  }

  /**
   * Applies `changes` to the state, and replaces the run. If the old run was training, so is the new one. If the user's
   * data is missing, there is no new run.
   */
  replaceRun(changes: Partial<SessionState>, { record, factory, delayMs = 0 }: ReplaceOptions = {}) {
    const oldState = this.#container.state;
    const { experiment, overrides, files, hasLostFiles } = { ...oldState, ...changes };
    const isDataMissing = !!describeMissingData({ experiment, overrides, files, hasLostFiles });
    const isOtherExperiment = experiment !== oldState.experiment;
    this.closeRun();
    // One update, so that no listener sees the new settings with the old run.
    this.#container.update({
      backend: record?.backend ?? oldState.backend,
      ...changes,
      ...((isOtherExperiment || isDataMissing) && { snapshot: undefined, isTraining: false }),
      ...(isOtherExperiment && { undoOffer: undefined }),
      runKey: hasLostFiles ? undefined : (record?.key ?? createBlobKey(getFilesKey(files))),
      isRestarting: !isDataMissing,
      previousCurves: isOtherExperiment ? {} : selectCurvesToKeep(oldState),
      timelineSteps: [],
      rewoundEntry: undefined,
    });
    if (!isDataMissing) this.#openRun(factory ?? this.#createFactory(record), delayMs);
  }

  /** Disposes of the run and of any replay. */
  closeRun() {
    this.#rewindController?.stopReplay();
    this.#runController?.close();
    this.#rewindController = undefined;
    this.#runController = undefined;
  }

  #createFactory(record?: RunRecord): RunFactory {
    const { experiment, values, overrides, files, backend } = this.#container.state;
    const config = { experiment, values, overrides, files };
    if (record)
      return createRestoringFactory(config, record, backend, (message) => this.#container.reportError(message));
    const createRun = () => createConfiguredRun(config, backend);
    return { createRun, createInitialRun: createRun, backend, files };
  }

  #openRun(factory: RunFactory, delayMs: number) {
    const { runKey, paceSeconds, isTraining } = this.#container.state;
    const rewindController = new RewindController(this.#container, factory);
    this.#rewindController = rewindController;
    this.#runController = new RunController(factory, delayMs, paceSeconds, {
      onSnapshot: (snapshot) => {
        const timelineSteps = rewindController.recordSnapshot(snapshot);
        schedulePrefetch(snapshot.step);
        this.#container.update({ snapshot, timelineSteps, isRestarting: false });
      },
      onCheckpoint: (savedBytes, step) => this.#store?.saveCheckpoint(runKey, savedBytes, step),
      onFinish: () => this.#container.update({ isTraining: false }),
      onRecoveredError: (message) => this.#pauseWithError(message),
      onFatalError: (message) => {
        this.closeRun();
        this.#container.update({ snapshot: undefined, timelineSteps: [], isRestarting: false });
        this.#pauseWithError(message);
      },
    });
    if (isTraining) this.#runController.startTraining(false);
  }

  /** Asks for the user's data, and returns true, if it is missing. */
  #reportMissingData(): boolean {
    const request = describeMissingData(this.#container.state);
    if (request) this.#container.reportError(`There is nothing to train on yet. ${request}`);
    return !!request;
  }

  #pauseWithError(message: string) {
    this.pause();
    this.#container.update({ rewoundEntry: undefined });
    this.#container.reportError(message);
  }
}

/**
 * Returns the next run's `previousCurves`. An untrained run passes on its predecessor's; a pinned one is drawn already.
 */
function selectCurvesToKeep(state: SessionState): CurvesByQuantity {
  const { snapshot, previousCurves } = state;
  if (!snapshot?.step) return previousCurves;
  return isPinned(getCurrentPins(state), snapshot) ? {} : extractCurves(snapshot);
}
