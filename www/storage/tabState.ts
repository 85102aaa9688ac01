// This tab's links, selected files and recent runs.

import { HISTORY_STATE, initialUrl, isInIframe } from "../common/browsingContext.ts";
import { buildPageUrl, pageOptions } from "../common/pageOptions.ts";
import { type BlobKey, createBlobKey } from "./blobStore.ts";
import { type LegacyRunRecord, migrateRunRecord, type RunRecord } from "./runRecord.ts";
import { readTabValue, writeTabValue } from "./tabStorage.ts";

interface TabState {
  /** The link to the experiment that was open last. */
  latestLink?: string;
  /** The link to the settings of the front page's demo. */
  demoLink?: string;
  linksByExperiment: Record<string, string | undefined>;
  /** The files that each experiment has loaded now. */
  filesKeysByExperiment: Record<string, BlobKey | undefined>;
  /** The runs of all experiments, most recently shown first. */
  runs: RunRecord[];
}

/** Open tabs hold the stored form across a deployment, so its keys must not change. */
const toStoredState = (state: TabState) => ({
  latest: state.latestLink,
  opening: state.demoLink,
  links: state.linksByExperiment,
  files: state.filesKeysByExperiment,
  runs: state.runs,
});

/** Version 0.2.0 wrote `work` instead of `files` and `runs`. */
type StoredState = Partial<ReturnType<typeof toStoredState>> & { work?: Record<string, LegacyRunRecord> };

function fromStoredState({ latest, opening, links, files, runs, work = {} }: StoredState): TabState {
  const migratedRuns = Object.entries(work).map(([id, record]) => migrateRunRecord(id, record));
  return {
    latestLink: latest,
    demoLink: opening,
    linksByExperiment: { ...links },
    filesKeysByExperiment: files ?? Object.fromEntries(migratedRuns.map((run) => [run.experimentId, run.filesKey])),
    runs: runs ?? migratedRuns,
  };
}

/** Call `writeTabState` after changing it. */
export const tabState = fromStoredState(readTabValue<StoredState>("") ?? {});

/** Returns false if sessionStorage is blocked or full. */
export const writeTabState = () => writeTabValue("", toStoredState(tabState));

/** Returns the link to an experiment with the settings that it last had in this tab. */
export const getResumeLink = (experimentId: string) => tabState.linksByExperiment[experimentId] ?? `#/${experimentId}`;

/** Applies the page option `needsFile` to the experiments that have no files, and removes it from the URL. */
export function consumeNeedsFileOption() {
  if (pageOptions.needsFile.length === 0) return;
  // Nothing is stored under a new key, so the files count as lost.
  for (const id of pageOptions.needsFile) tabState.filesKeysByExperiment[id] ??= createBlobKey();
  pageOptions.needsFile = [];
  history.replaceState(HISTORY_STATE, "", buildPageUrl(location.hash, pageOptions));
}

/**
 * Returns an iframe to its latest link. Reloading the parent page resets it to its initial URL, which would lose a
 * drawing.
 */
export function restoreIframeLink() {
  const { latestLink } = tabState;
  if (isInIframe && latestLink && location.href === initialUrl) history.replaceState(HISTORY_STATE, "", latestLink);
}
