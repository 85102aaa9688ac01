import { areKeysEqual } from "../storage/blobStore.ts";
import { tabState } from "../storage/tabState.ts";
import { readTabValue, writeTabValue } from "../storage/tabStorage.ts";
import { FileController } from "./fileController.ts";
import { addPin, type Pin, type RunSummary } from "./pins.ts";
import { type DisplayState, getCurrentPins, type SessionState, toDisplayState } from "./sessionState.ts";
import { SettingsController } from "./settingsController.ts";
import { StateContainer } from "./stateContainer.ts";
import { TrainingController } from "./trainingController.ts";
import { WorkStore } from "./workStore.ts";

const PINS_STORAGE_NAME = "pins";

/** One open experiment and its run: the object through which components act. Begin with `settings.openLink`. */
export class Session {
  readonly settings: SettingsController;
  readonly files: FileController;
  readonly training: TrainingController;
  readonly #container: StateContainer;

  /** With `isPersistent`, it keeps files, pins and recent runs. Without, it cannot load files. */
  constructor(onChange: (state: DisplayState) => void, { isPersistent = false } = {}) {
    const store = isPersistent ? new WorkStore((message) => this.reportError(message)) : undefined;
    const storedPins = store && readTabValue<SessionState["pinsByExperiment"]>(PINS_STORAGE_NAME);
    this.#container = new StateContainer((state) => {
      store?.saveState(state);
      onChange(toDisplayState(state));
    }, storedPins ?? {});
    this.training = new TrainingController(this.#container, store);
    this.settings = new SettingsController(this.#container, this.training, store);
    this.files = new FileController(this.#container, this.settings, this.training, store);
  }

  /** Lists the experiment's other runs that are trained or have other files, most recent first. */
  listRecentRuns(): RunSummary[] {
    const { experiment, values, runKey } = this.#container.state;
    return tabState.runs
      .filter((run) => run.experimentId === experiment.id && !areKeysEqual(run.key, runKey))
      .filter(({ step, filesKey }) => step > 0 || filesKey)
      .map((run) => ({ ...run, runKey: run.key, values: { ...values, ...run.trainingValues } }));
  }

  pinCurrentRun() {
    const { state } = this.#container;
    if (state.snapshot) this.#setPins(addPin(getCurrentPins(state), state.snapshot, state, state.runKey));
  }

  removePin(pin: Pin) {
    const oldPins = getCurrentPins(this.#container.state);
    this.#setPins(oldPins.filter((other) => other !== pin));
    const revert = () => this.#setPins(oldPins);
    this.#container.update({ undoOffer: { message: `Removed pin ${pin.letter}.`, revert } });
  }

  /** Reverts the change in the state's `undoOffer`. */
  undoChange() {
    const { undoOffer } = this.#container.state;
    this.dismissUndoOffer();
    undoOffer?.revert();
  }

  dismissUndoOffer() {
    this.#container.update({ undoOffer: undefined });
  }

  reportError(message: string) {
    this.#container.reportError(message);
  }

  dismissErrors() {
    this.#container.update({ errors: [] });
  }

  #setPins(pins: Pin[]) {
    const { state } = this.#container;
    const pinsByExperiment = { ...state.pinsByExperiment, [state.experiment.id]: pins };
    writeTabValue(PINS_STORAGE_NAME, pinsByExperiment);
    this.#container.update({ pinsByExperiment, undoOffer: undefined });
  }
}
