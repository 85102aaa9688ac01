import type { ExperimentInfo, Param, Value } from "../client/index.ts";
import { formatLink } from "../common/link.ts";
import { areKeysEqual, type BlobKey, blobStore, createBlobKey } from "../storage/blobStore.ts";
import type { RunRecord } from "../storage/runRecord.ts";
import { tabState, writeTabState } from "../storage/tabState.ts";
import { getFilesKey, readStoredFiles } from "./fileStore.ts";
import { getFileNames, type LoadedFiles } from "./loadedFiles.ts";
import { affectsTraining, type ParamValues, pickValuesByEffect } from "./parameters.ts";
import { selectRunsToKeep } from "./runRetention.ts";
import { getCurrentSnapshot, type SessionState } from "./sessionState.ts";

const STORAGE_FAILED_MESSAGE =
  "The browser's storage is blocked or full, so a reload may lose this run and any loaded file. " +
  "Allow this site to store data, or use Tools to save the run.";

/** Ends the key of each checkpoint that this page writes, so it overwrites none that a duplicate of this tab uses. */
const PAGE_ID = Math.random();

/** The stored work that applies to some settings. */
export interface StoredWork {
  /** `undefined` if files were loaded but the browser no longer has them. */
  files?: LoadedFiles;
  record?: RunRecord;
}

/**
 * Another version of the site may have stored `record`, so a parameter that it lacks counts as having its default. An
 * automatic switch that it lacks is off if a value that the switch replaces was chosen, as in a link.
 */
function matchesSettings(record: RunRecord, { id, params }: ExperimentInfo, values: ParamValues): boolean {
  if (record.experimentId !== id) return false;
  const getRecordedValue = ({ name, manualKeys, default: defaultValue }: Param): Value => {
    const isChosen = (other: Param) => manualKeys?.includes(other.name) && getRecordedValue(other) !== other.default;
    return record.trainingValues[name] ?? (params.some(isChosen) ? false : defaultValue);
  };
  return params
    .filter(affectsTraining)
    .every((param) => getRecordedValue(param) === (values[param.name] ?? param.default));
}

export const findRunRecord = (runKey?: BlobKey) => tabState.runs.find(({ key }) => areKeysEqual(key, runKey));

/** Keeps this tab's recent runs and their files, across changes of settings, navigation and reloads. */
export class WorkStore {
  readonly #reportError: (message: string) => void;
  #hasReportedStorageFailure = false;

  constructor(reportError: (message: string) => void) {
    this.#reportError = reportError;
  }

  /**
   * Finds the run `runKey` if it has these training values. Otherwise finds the latest that has them and the
   * experiment's selected files.
   */
  async findWork(experiment: ExperimentInfo, values: ParamValues, runKey?: BlobKey): Promise<StoredWork> {
    const selectedFilesKey = tabState.filesKeysByExperiment[experiment.id];
    const candidates = tabState.runs.filter((run) => matchesSettings(run, experiment, values));
    const record =
      candidates.find(({ key }) => areKeysEqual(key, runKey)) ??
      candidates.find(({ filesKey }) => areKeysEqual(filesKey, selectedFilesKey));
    const files = await readStoredFiles(record ? record.filesKey : selectedFilesKey);
    return { files, record: files && record };
  }

  /** Stores `files` as those of the experiment's next runs. */
  selectFiles(experimentId: string, files: LoadedFiles) {
    const filesKey = getFilesKey(files);
    if (filesKey) this.#putBlob(filesKey, files);
    tabState.filesKeysByExperiment[experimentId] = filesKey;
    writeTabState();
  }

  /**
   * Deletes all files that the experiment has loaded, and the runs on them. Returns a function that stores them again,
   * from a copy in memory.
   */
  deleteFiles(experimentId: string): () => Promise<void> {
    const records = tabState.runs.filter((run) => run.experimentId === experimentId && run.filesKey);
    const blobKeys = [
      tabState.filesKeysByExperiment[experimentId],
      ...records.flatMap(({ filesKey, checkpointKey, originKey }) => [filesKey, checkpointKey, originKey]),
    ].filter((key) => key !== undefined);
    const uniqueKeys = [...new Map(blobKeys.map((key) => [String(key), key])).values()];
    const copies = Promise.all(uniqueKeys.map((key) => blobStore.get(key)));
    for (const key of uniqueKeys) blobStore.delete(key);
    tabState.runs = tabState.runs.filter((run) => !records.includes(run));
    tabState.filesKeysByExperiment[experimentId] = undefined;
    writeTabState();
    return async () => {
      for (const [index, copy] of (await copies).entries()) if (copy) this.#putBlob(uniqueKeys[index], copy);
      tabState.runs = [...records, ...tabState.runs];
    };
  }

  /** Call with every state of the session. */
  saveState(state: SessionState) {
    const { experiment, overrides, runKey } = state;
    if (runKey) this.#updateRecord(state, runKey);
    tabState.latestLink = formatLink(experiment.id, overrides);
    tabState.linksByExperiment[experiment.id] = tabState.latestLink;
    if (!writeTabState() && tabState.runs.some(({ step, filesKey }) => step > 0 || filesKey)) {
      this.#reportStorageFailure();
    }
  }

  saveCheckpoint(runKey: BlobKey | undefined, savedBytes: Uint8Array, step: number) {
    const record = findRunRecord(runKey);
    if (!record || record.checkpointStep === step) return;
    // A checkpoint that version 0.2.0 wrote is not a descendant of the run's key, so nothing else would delete it.
    if (record.checkpointKey?.length === 2) blobStore.delete(record.checkpointKey);
    record.checkpointKey = [...record.key, PAGE_ID];
    record.checkpointStep = step;
    record.byteCount = savedBytes.length;
    this.#putBlob(record.checkpointKey, savedBytes);
    writeTabState();
  }

  /** Stores the saved run from which the run `runKey` was opened. */
  saveOrigin(runKey: BlobKey, savedBytes: Uint8Array) {
    const record = findRunRecord(runKey);
    if (!record) return;
    record.originKey = createBlobKey(runKey);
    this.#putBlob(record.originKey, savedBytes);
    writeTabState();
  }

  /** Creates or updates the record of the state's run, and makes it the most recent. */
  #updateRecord(state: SessionState, key: BlobKey) {
    const { experiment, values, overrides, files, backend, timelineSteps } = state;
    const record = findRunRecord(key) ?? {
      key,
      experimentId: experiment.id,
      trainingValues: pickValuesByEffect(experiment, values, "training"),
      overrides,
      filesKey: getFilesKey(files),
      fileNames: getFileNames(files),
      backend,
      step: 0,
      timelineSteps: [],
      byteCount: 0,
    };
    Object.assign(record, { overrides, backend });
    const snapshot = getCurrentSnapshot(state);
    if (snapshot) Object.assign(record, { step: snapshot.step, score: snapshot.metrics.score, timelineSteps });
    if (tabState.runs[0] === record) return;
    tabState.filesKeysByExperiment[experiment.id] = record.filesKey;
    tabState.runs = [record, ...tabState.runs.filter((run) => run !== record)];
    const pinnedKeys = Object.values(state.pinsByExperiment).flatMap((pins = []) => pins.map(({ runKey }) => runKey));
    evictRuns(pinnedKeys);
  }

  #putBlob(key: BlobKey, value: unknown) {
    blobStore.put(key, value).catch(() => this.#reportStorageFailure());
  }

  #reportStorageFailure() {
    if (this.#hasReportedStorageFailure) return;
    this.#hasReportedStorageFailure = true;
    // Deferred, since this may be called during a state update.
    queueMicrotask(() => this.#reportError(STORAGE_FAILED_MESSAGE));
  }
}

/** Deletes the runs that exceed the limits, and the files that are then unused. */
function evictRuns(pinnedKeys: (BlobKey | undefined)[]) {
  const keptRuns = selectRunsToKeep(tabState.runs, pinnedKeys);
  const usedFilesKeys = [...keptRuns.map(({ filesKey }) => filesKey), ...Object.values(tabState.filesKeysByExperiment)];
  for (const { key, filesKey, checkpointKey } of tabState.runs.filter((run) => !keptRuns.includes(run))) {
    if (filesKey && !usedFilesKeys.some((usedKey) => areKeysEqual(usedKey, filesKey))) blobStore.delete(filesKey);
    if (checkpointKey) for (const blobKey of [key, checkpointKey]) blobStore.delete(blobKey);
  }
  tabState.runs = keptRuns;
}
