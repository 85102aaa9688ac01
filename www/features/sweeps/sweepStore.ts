// Each experiment's recent sweeps. They continue while the dialog is closed, and their results survive a reload.

import type { ExperimentInfo } from "../../client/index.ts";
import type { LoadedFiles } from "../../state/loadedFiles.ts";
import { readTabValue, writeTabValue } from "../../storage/tabStorage.ts";
import { Sweep, type Trial } from "./sweep.ts";
import type { SweepConfig } from "./sweepConfig.ts";

const MAX_SWEEP_COUNT = 5;

/** Open tabs hold this form across a deployment, so its field names must not change. */
interface StoredSweep {
  config: Omit<SweepConfig, "experiment">;
  trials: Trial[];
}

const sweepsByExperiment = new Map<string, Sweep[]>();

const getStorageName = ({ id }: ExperimentInfo) => `sweeps ${id}`;

/** Returns the experiment's sweeps, latest first. Trials that a reload interrupted count as cancelled. */
export function listSweeps(experiment: ExperimentInfo): Sweep[] {
  const restoreSweep = ({ config, trials }: StoredSweep) => {
    const sweep = new Sweep({ ...config, experiment }, trials);
    sweep.cancel();
    return sweep;
  };
  const sweeps =
    sweepsByExperiment.get(experiment.id) ??
    (readTabValue<StoredSweep[]>(getStorageName(experiment)) ?? []).map(restoreSweep);
  sweepsByExperiment.set(experiment.id, sweeps);
  return sweeps;
}

/** Starts a sweep on `files`, and cancels the experiment's previous one if that is still running. */
export function addSweep(config: SweepConfig, files: LoadedFiles) {
  const { experiment } = config;
  const earlierSweeps = listSweeps(experiment);
  earlierSweeps[0]?.cancel();
  const sweep = new Sweep(config);
  sweepsByExperiment.set(experiment.id, [sweep, ...earlierSweeps].slice(0, MAX_SWEEP_COUNT));
  sweep.start(files, () => writeSweeps(experiment));
}

function writeSweeps(experiment: ExperimentInfo) {
  const toStoredSweep = ({ config: { experiment: _, ...config }, trials }: Sweep): StoredSweep => ({ config, trials });
  writeTabValue(getStorageName(experiment), listSweeps(experiment).map(toStoredSweep));
}
