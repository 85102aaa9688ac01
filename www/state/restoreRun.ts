import type { BackendChoice, Run } from "../client/index.ts";
import { type BlobKey, blobStore } from "../storage/blobStore.ts";
import type { RunRecord } from "../storage/runRecord.ts";
import { pickValuesByEffect } from "./parameters.ts";
import { createConfiguredRun, loadCheckpoint, type RunConfig, type RunFactory } from "./runConfig.ts";

/** Time allowed for retraining a restored run from its checkpoint to its recorded step. */
const RETRAIN_TIMEOUT_MS = 20_000;

/** Returns a factory that restores the run of `record` on `backend`, with the test values of `config`. */
export function createRestoringFactory(
  config: RunConfig,
  record: RunRecord,
  backend: BackendChoice,
  reportError: (message: string) => void,
): RunFactory {
  const { step: recordedStep, originKey, timelineSteps } = record;

  async function loadStoredRun(key: BlobKey | undefined, createFallback: () => Promise<Run>) {
    const savedBytes = await blobStore.get<Uint8Array>(key);
    return savedBytes ? loadCheckpoint(savedBytes, config.files, backend).catch(createFallback) : createFallback();
  }

  const createInitialRun = () => loadStoredRun(originKey, () => createConfiguredRun(config, backend));

  async function createRun() {
    const run = await loadStoredRun(record.checkpointKey, createInitialRun);
    try {
      await run.setTest(pickValuesByEffect(config.experiment, config.values, "test"));
      // Training is deterministic, so the steps since the checkpoint can be repeated.
      const missingStepCount = Math.max(0, recordedStep - (await run.metrics()).step);
      const { step } = await run.train({ steps: missingStepCount, signal: AbortSignal.timeout(RETRAIN_TIMEOUT_MS) });
      if (step < recordedStep) reportError(`Only ${step} of this run's ${recordedStep} steps could be restored.`);
      return run;
    } catch (error) {
      run.dispose();
      throw error;
    }
  }

  return { createRun, createInitialRun, timelineSteps, backend, files: config.files };
}
