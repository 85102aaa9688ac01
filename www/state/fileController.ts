import type { ExperimentInfo, InputData, InputSpec } from "../client/index.ts";
import { formatError } from "../common/errors.ts";
import { readInputFile } from "../storage/readInputFile.ts";
import { addFile, type LoadedFiles, removeFiles } from "./loadedFiles.ts";
import { filterValues, type ParamValues } from "./parameters.ts";
import { type RunConfig, validateByCreatingRun } from "./runConfig.ts";
import type { SettingsController } from "./settingsController.ts";
import type { StateContainer } from "./stateContainer.ts";
import type { TrainingController } from "./trainingController.ts";
import { listFileParamNames } from "./userInputs.ts";
import type { WorkStore } from "./workStore.ts";

/** The removal of the part `name` of an input, such as one clip of a video. */
interface PartialRemoval {
  name: string;
  /** Returns what remains of `files`. */
  removeFrom(files: LoadedFiles): LoadedFiles;
}

/** Loads and removes the user's files. Requests take effect in order, each on the result of the one before. */
export class FileController {
  readonly #container: StateContainer;
  readonly #settings: SettingsController;
  readonly #training: TrainingController;
  readonly #store?: WorkStore;
  #queue: Promise<unknown> = Promise.resolve();

  constructor(
    container: StateContainer,
    settings: SettingsController,
    training: TrainingController,
    store?: WorkStore,
  ) {
    this.#container = container;
    this.#settings = settings;
    this.#training = training;
    this.#store = store;
  }

  /**
   * Loads `file` into `input` and applies `changes`. If the experiment rejects it, reports why, keeps the current run
   * and files, and resolves with false.
   */
  loadFile(input: InputSpec, file: File, changes: ParamValues = {}): Promise<boolean> {
    return this.loadContents(file.name, () => readInputFile(file, input), changes);
  }

  /** As `loadFile`, for the contents, by input name, that `readContents` returns. */
  loadContents(
    fileName: string,
    readContents: () => Promise<Record<string, InputData>>,
    changes: ParamValues = {},
  ): Promise<boolean> {
    const configAtRequest = this.#container.state;
    const isLoaded = this.#queue.then(async () => {
      try {
        await this.#addFile(configAtRequest, fileName, await readContents(), changes);
        return true;
      } catch (error) {
        this.#container.update({ errors: [`${fileName} was not loaded. ${formatError(error)}`] });
        return false;
      }
    });
    this.#queue = isLoaded;
    return isLoaded;
  }

  /**
   * Unloads the files of `inputs`, and deletes them and the runs on them from the browser's storage. With `removal`, a
   * part of them remains loaded.
   */
  unloadFiles(inputs: InputSpec[], removal?: PartialRemoval) {
    const { experiment } = this.#container.state;
    this.#queue = this.#queue.then(async () => {
      if (experiment === this.#container.state.experiment) await this.#deleteFiles(inputs, removal);
    });
  }

  async #addFile(
    configAtRequest: RunConfig,
    fileName: string,
    contents: Record<string, InputData>,
    changes: ParamValues,
  ) {
    const { experiment } = configAtRequest;
    const isExperimentOpen = () => experiment === this.#container.state.experiment;
    const { overrides: oldOverrides, files: oldFiles } = isExperimentOpen() ? this.#container.state : configAtRequest;
    const overrides = { ...oldOverrides, ...changes };
    const files = addFile(oldFiles, experiment.slots, fileName, contents);
    let shouldResetFileSettings = false;
    await validateByCreatingRun({ experiment, overrides, files }).catch((error) => {
      // Settings that name the columns of the previous file must not cause this one to be rejected.
      const otherOverrides = omitFileSettings(experiment, overrides, false);
      shouldResetFileSettings = Object.keys(otherOverrides).length < Object.keys(overrides).length;
      if (!shouldResetFileSettings) throw error;
      return validateByCreatingRun({ experiment, overrides: otherOverrides, files });
    });
    this.#store?.selectFiles(experiment.id, files);
    if (!isExperimentOpen()) return;
    await this.#settings.transformValues((values) =>
      shouldResetFileSettings ? omitFileSettings(experiment, values, false) : { ...values, ...changes },
    );
  }

  async #deleteFiles(inputs: InputSpec[], removal?: PartialRemoval) {
    const oldState = this.#container.state;
    const { experiment } = oldState;
    const files = removal?.removeFrom(oldState.files) ?? removeFiles(oldState.files, inputs);
    // A run that is still open would store its data again.
    this.#training.closeRun();
    this.#container.update({ runKey: undefined });
    const restoreFiles = this.#store?.deleteFiles(experiment.id);
    this.#store?.selectFiles(experiment.id, files);
    // A text test parameter names a part of a text file, such as a table's column.
    const isTextFile = inputs.some(({ kind }) => kind === "text");
    const textTestParams = experiment.params.filter(
      ({ kind, effect }) => isTextFile && kind === "text" && effect === "test",
    );
    await this.#settings.transformValues((values) =>
      filterValues(
        removal ? values : omitFileSettings(experiment, values, true),
        (key) => !textTestParams.some(({ name }) => name === key),
      ),
    );
    const deletedNames = removal ? [removal.name] : inputs.flatMap(({ name }) => oldState.files[name]?.fileName ?? []);
    if (deletedNames.length === 0) return;
    const message = `Removed ${deletedNames.join(" and ")} from this browser.`;
    const revert = async () => {
      await restoreFiles?.();
      await this.#settings.returnToState(oldState);
    };
    this.#container.update({ undoOffer: { message, revert } });
  }
}

/** Returns `values` without the parameters that `listFileParamNames` lists. */
function omitFileSettings({ params }: ExperimentInfo, values: ParamValues, includeConditions: boolean): ParamValues {
  const omittedNames = listFileParamNames(params, includeConditions);
  return filterValues(values, (name) => !omittedNames.includes(name));
}
