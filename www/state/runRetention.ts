// The limits on a tab's recent runs.

import type { BlobKey } from "../storage/blobStore.ts";
import type { RunRecord } from "../storage/runRecord.ts";

const MAX_RUN_COUNT = 40;
/** The limit on the total size of the runs' latest checkpoints. */
const MAX_BYTE_COUNT = 256e6;

/**
 * Returns the elements of `runs`, which are in order of recency, that are to be kept. Each experiment's latest run and
 * the pinned runs are always kept, and do not count towards the limits.
 */
export function selectRunsToKeep(runs: RunRecord[], pinnedKeys: (BlobKey | undefined)[]): RunRecord[] {
  const pinnedIds = new Set(pinnedKeys.map(String));
  const keptRuns: RunRecord[] = [];
  let runCount = 0;
  let byteCount = 0;
  for (const run of runs) {
    const isLatest = keptRuns.every(({ experimentId }) => experimentId !== run.experimentId);
    if (!isLatest && !pinnedIds.has(String(run.key))) {
      // An untrained run holds no work, unless it is the last reference to its files.
      const isOnlyUserOfFiles = run.filesKey && keptRuns.every(({ filesKey }) => `${filesKey}` !== `${run.filesKey}`);
      if (run.step === 0 && !isOnlyUserOfFiles) continue;
      if (runCount === MAX_RUN_COUNT || byteCount + run.byteCount > MAX_BYTE_COUNT) continue;
      runCount++;
      byteCount += run.byteCount;
    }
    keptRuns.push(run);
  }
  return keptRuns;
}
