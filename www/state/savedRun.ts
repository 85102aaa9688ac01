import { type BackendChoice, loadRun } from "../client/index.ts";
import { loadExperiment } from "./catalogue.ts";
import { addFile, NO_FILES } from "./loadedFiles.ts";
import type { RunConfig, RunFactory } from "./runConfig.ts";

/** More than the size of a saved run with the largest valid data. */
const MAX_MEGABYTES = 500;

/** A run that has been loaded from a file. Its `existingRun` holds a worker until a session resumes it. */
export interface SavedRun {
  config: RunConfig;
  factory: RunFactory;
  savedBytes: Uint8Array;
}

/** Rejects if `file` is too large, truncated, corrupt or of a newer format. */
export async function openSavedRun(file: File, backend: BackendChoice): Promise<SavedRun> {
  if (file.size > MAX_MEGABYTES * 1e6) throw new Error(`It is over the limit of ${MAX_MEGABYTES} MB.`);
  const savedBytes = new Uint8Array(await file.arrayBuffer());
  const createRun = () => loadRun(savedBytes, { backend });
  const existingRun = await createRun();
  const { experiment: experimentId, values, chosen: overrides, data } = await existingRun.setup();
  const experiment = await loadExperiment(experimentId).catch((error) => {
    existingRun.dispose();
    throw error;
  });
  // A saved run holds the user's data but not the original file names.
  const files = addFile(NO_FILES, experiment.slots, `from ${file.name}`, data);
  const factory = { createRun, createInitialRun: createRun, existingRun, backend, files };
  return { config: { experiment, values, overrides, files }, factory, savedBytes };
}
