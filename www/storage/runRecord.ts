// The stored description of a run. Open tabs hold records across a deployment, so their field names must not change.

import type { BackendChoice, Value } from "../client/index.ts";
import { type BlobKey, createBlobKey } from "./blobStore.ts";

/** What is needed to list and restore one run. */
export interface RunRecord {
  /** Identifies the run. It is a descendant of `filesKey`, since checkpoints contain the user's data. */
  key: BlobKey;
  experimentId: string;
  /** The values of the training parameters. */
  trainingValues: Record<string, Value>;
  /** The values that the run's link holds. */
  overrides: Record<string, Value>;
  filesKey?: BlobKey;
  fileNames: string[];
  backend: BackendChoice;
  step: number;
  score?: number;
  /** The steps to which the run can be rewound. */
  timelineSteps: number[];
  checkpointKey?: BlobKey;
  checkpointStep?: number;
  /** The saved run from which this one was opened, if any. */
  originKey?: BlobKey;
  /** The size of the latest checkpoint. */
  byteCount: number;
}

/** The one record that version 0.2.0 kept for each experiment. */
export interface LegacyRunRecord {
  /** The values of the training parameters, as JSON. */
  training: string;
  backend: BackendChoice;
  step: number;
  files?: BlobKey;
  checkpoint?: BlobKey;
}

export function migrateRunRecord(experimentId: string, legacyRecord: LegacyRunRecord): RunRecord {
  const { training, backend, step, files: filesKey, checkpoint: checkpointKey } = legacyRecord;
  const trainingValues = JSON.parse(training);
  return {
    key: createBlobKey(filesKey),
    experimentId,
    trainingValues,
    overrides: trainingValues,
    filesKey,
    fileNames: filesKey ? ["Your file"] : [],
    backend,
    step,
    timelineSteps: [0],
    checkpointKey,
    byteCount: 0,
  };
}
