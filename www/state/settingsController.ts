import { type ExperimentInfo, type Param, resolveSettings } from "../client/index.ts";
import { formatError } from "../common/errors.ts";
import { splitLink } from "../common/link.ts";
import { areKeysEqual, type BlobKey } from "../storage/blobStore.ts";
import type { RunRecord } from "../storage/runRecord.ts";
import { beginExercise } from "./exerciseValues.ts";
import { hasFiles, NO_FILES } from "./loadedFiles.ts";
import { affectsTraining, findChangedParams, type ParamValues, pickValues } from "./parameters.ts";
import { describeReplacedWork } from "./replacedWork.ts";
import type { ResolvedLink } from "./resolveLink.ts";
import { type RunConfig, validateByCreatingRun } from "./runConfig.ts";
import type { SavedRun } from "./savedRun.ts";
import { getCurrentSnapshot, type SessionState } from "./sessionState.ts";
import type { StateContainer } from "./stateContainer.ts";
import type { TrainingController } from "./trainingController.ts";
import { carryUserInputs, holdsUserContent } from "./userInputs.ts";
import type { StoredWork, WorkStore } from "./workStore.ts";

/** Time for which a slider must be still before its run is created. */
const DEBOUNCE_MS = 150;

/** Keeps generated seeds short enough to read out to a class. */
const MAX_GENERATED_SEED = 9999;

interface ApplyOptions {
  /** Replaces the state's errors. */
  errors?: string[];
  /** Time before a new run is created. */
  delayMs?: number;
  /** The run to restore, with its files. By default, the latest with these settings and the selected files. */
  runKey?: BlobKey;
}

/**
 * Changes a session's experiment and parameter values, and selects the run that belongs to them. Each change is
 * validated before it replaces the run.
 */
export class SettingsController {
  readonly #container: StateContainer;
  readonly #training: TrainingController;
  readonly #store?: WorkStore;
  /** The latest request. It is ahead of the state's `overrides` while it is being validated. */
  #requestedValues: ParamValues = {};

  constructor(container: StateContainer, training: TrainingController, store?: WorkStore) {
    this.#container = container;
    this.#training = training;
    this.#store = store;
  }

  /** `runKey` identifies the run that the link showed when it was last open, if any. */
  openLink({ experiment, requestedValues, errors }: ResolvedLink, runKey?: BlobKey) {
    return this.#applySettings(experiment, requestedValues, { errors, runKey });
  }

  /** Returns to a recent run of the current experiment. If it is no longer stored, returns to its settings. */
  openRun(overrides: ParamValues, runKey?: BlobKey) {
    this.#training.pause();
    return this.#applySettings(this.#state.experiment, { ...overrides }, { runKey });
  }

  /** Applies the settings in `hash`, the link of one of the current experiment's exercises. */
  startExercise(hash: string) {
    this.#training.pause();
    const isTrained = !!getCurrentSnapshot(this.#state)?.step;
    const values = beginExercise(this.#state, splitLink(hash).requestedValues, isTrained);
    return this.#applySettings(this.#state.experiment, values);
  }

  /** Changes some parameters. The run is replaced if any of them affects training. */
  setValues(changes: ParamValues) {
    const requestedValues = { ...this.#requestedValues, ...changes };
    return this.#applySettings(this.#state.experiment, requestedValues, { delayMs: DEBOUNCE_MS });
  }

  /** Replaces the requested values by the result of `transform`, and applies them with the selected files. */
  transformValues(transform: (values: ParamValues) => ParamValues) {
    return this.#applySettings(this.#state.experiment, { ...transform(this.#requestedValues) });
  }

  /** Discards every override except the user's inputs, and those too if the preset sets them. */
  selectPreset(presetName: string) {
    const { experiment, files } = this.#state;
    return this.transformValues((values) =>
      carryUserInputs(experiment, values, { preset: presetName }, hasFiles(files)),
    );
  }

  /** Sets a random seed other than the current one. */
  randomiseSeed() {
    const offset = Math.floor(Math.random() * (MAX_GENERATED_SEED - 1));
    return this.setValues({ seed: 1 + ((Number(this.#state.values.seed) + offset) % MAX_GENERATED_SEED) });
  }

  /** As `TrainingController.resetRun`, with an offer to undo it. */
  resetRun() {
    const oldState = this.#state;
    this.#training.resetRun();
    this.#offerUndo(oldState);
  }

  /** Replaces the settings, files and run by those of a saved run, paused. */
  resumeSavedRun({ config, factory, savedBytes }: SavedRun) {
    const oldState = this.#state;
    this.#requestedValues = config.overrides;
    this.#store?.selectFiles(config.experiment.id, config.files);
    const changes = { ...config, hasLostFiles: false, errors: [], isTraining: false };
    this.#training.replaceRun(changes, { factory });
    if (this.#state.runKey) this.#store?.saveOrigin(this.#state.runKey, savedBytes);
    this.#offerUndo(oldState);
  }

  /** Restores the settings, files and run of an earlier state, paused. */
  async returnToState({ experiment, overrides, files, runKey }: SessionState) {
    this.#training.pause();
    this.#store?.selectFiles(experiment.id, files);
    await this.#applySettings(experiment, { ...overrides }, { runKey });
    this.#container.update({ undoOffer: undefined });
  }

  get #state() {
    return this.#container.state;
  }

  /** Validates `requestedValues` and commits them, or reports why not. A later call supersedes one that is pending. */
  async #applySettings(
    experiment: ExperimentInfo,
    requestedValues: ParamValues,
    { errors = [], delayMs = 0, runKey }: ApplyOptions = {},
  ) {
    this.#requestedValues = requestedValues;
    const isSuperseded = () => this.#requestedValues !== requestedValues;
    if (this.#state.rewoundEntry) this.#container.update({ rewoundEntry: undefined });
    try {
      const { values, chosen: overrides } = await resolveSettings(experiment.id, requestedValues);
      const work: StoredWork = (await this.#store?.findWork(experiment, values, runKey)) ?? { files: NO_FILES };
      const config = { experiment, values, overrides, files: work.files ?? NO_FILES, hasLostFiles: !work.files };
      if (!work.record && this.#changesHowFilesAreRead(config)) await validateByCreatingRun(config);
      if (isSuperseded()) return;
      this.#requestedValues = overrides;
      this.#commitConfig(config, errors, delayMs, work.record);
    } catch (error) {
      if (isSuperseded()) return;
      this.#requestedValues = this.#state.overrides;
      this.#container.update({ errors: [...errors, formatError(error)] });
    }
  }

  /** Writes `config` to the state, and replaces the run or, if only test parameters have changed, updates it. */
  #commitConfig(config: RunConfig, errors: string[], delayMs: number, record?: RunRecord) {
    const oldState = this.#state;
    if (this.#matchesCurrentRun(config) && (!record || areKeysEqual(record.key, oldState.runKey))) {
      const changedParams = findChangedParams(config.experiment, oldState.values, config.values);
      // An earlier change is no longer offered for undoing, since that would discard the new drawing.
      const undoOffer = changedParams.some(holdsUserContent) ? undefined : oldState.undoOffer;
      this.#container.update({ ...config, errors, undoOffer });
      if (changedParams.length > 0) this.#training.setTestValues(pickValues(config.values, changedParams));
    } else {
      this.#training.replaceRun({ ...config, errors }, { delayMs, record });
    }
    if (config.experiment === oldState.experiment) this.#offerUndo(oldState);
  }

  /** Offers to return to `oldState`, if the current state has replaced any of its work. */
  #offerUndo(oldState: SessionState) {
    const message = describeReplacedWork(oldState, this.#state);
    if (message) this.#container.update({ undoOffer: { message, revert: () => this.returnToState(oldState) } });
  }

  /** Returns true if there is a run with the experiment, files and training values of `config`. */
  #matchesCurrentRun({ experiment, values, files }: RunConfig) {
    if (!this.#training.hasRun || experiment !== this.#state.experiment || files !== this.#state.files) return false;
    return !findChangedParams(experiment, this.#state.values, values).some(affectsTraining);
  }

  /** Returns true if a changed parameter affects file parsing. Only creating a run can validate such a change. */
  #changesHowFilesAreRead({ experiment, values, files }: RunConfig) {
    if (files !== this.#state.files || !hasFiles(files)) return false;
    return findChangedParams(experiment, this.#state.values, values).some(canAffectFileReading);
  }
}

const canAffectFileReading = ({ kind, column, effect, withFile }: Param) =>
  withFile || (kind === "switch" && column === "stimulus" && effect === "training");
