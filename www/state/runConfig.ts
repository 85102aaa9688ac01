import { type BackendChoice, createRun, type ExperimentInfo, loadRun, type Run } from "../client/index.ts";
import { getCheckpointData, getInputData, hasIncompletePair, type LoadedFiles } from "./loadedFiles.ts";
import type { ParamValues } from "./parameters.ts";

/** The experiment, settings and files that determine a run. */
export interface RunConfig {
  experiment: ExperimentInfo;
  /** The value of every parameter. */
  values: ParamValues;
  /** The fewest values that give `values`: those that a link holds. */
  overrides: ParamValues;
  files: LoadedFiles;
  /** Files were loaded, here or by the author of a link, but this browser does not have them. */
  hasLostFiles?: boolean;
}

/** Creates an untrained run. Rejects if the experiment does not accept these `overrides` with these `files`. */
export function createConfiguredRun(
  { experiment, overrides, files }: Omit<RunConfig, "values">,
  backend: BackendChoice,
): Promise<Run> {
  return createRun(experiment.id, overrides, { backend, data: getInputData(files) });
}

/** Restores a run from a checkpoint or a saved run that was made with `files`. */
export const loadCheckpoint = (savedBytes: Uint8Array, files: LoadedFiles, backend: BackendChoice) =>
  loadRun(savedBytes, { backend, data: getCheckpointData(files) });

/** Rejects if no run can be created from `config`. One image of a pair is accepted, since the other is to follow. */
export async function validateByCreatingRun(config: Omit<RunConfig, "values">): Promise<void> {
  if (!hasIncompletePair(config.files)) (await createConfiguredRun(config, "cpu")).dispose();
}

/** How to obtain a run. */
export interface RunFactory {
  /** Creates the run in the state in which the page is to show it. */
  createRun(): Promise<Run>;
  /** Creates the run at the start of its timeline: step 0, or the step of the saved run that it was opened from. */
  createInitialRun(): Promise<Run>;
  /** A result of `createRun` that already exists. */
  existingRun?: Run;
  /** The steps to which a restored run could be rewound. */
  timelineSteps?: number[];
  backend: BackendChoice;
  files: LoadedFiles;
}
