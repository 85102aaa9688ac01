// Writes links to the browser's history, with one entry per gesture: from the press of a pointer or key to its release.

import { HISTORY_STATE, isInIframe } from "../../common/browsingContext.ts";
import type { BlobKey } from "../../storage/blobStore.ts";

/** Minimum interval between URL updates during a drag. Browsers limit their rate. */
const THROTTLE_MS = 150;

/** If `location.hash` differs from this, the user has followed a link since the last write. */
let lastWrittenHash: string | undefined;
/** A hash whose write has been throttled. */
let pendingHash: string | undefined;
/** The run that belongs to the latest hash. */
let latestRunKey: BlobKey | undefined;
let currentGesture: { hasHistoryEntry: boolean } | undefined;

function writeHash(method: "pushState" | "replaceState", hash: string) {
  history[method]({ ...HISTORY_STATE, runKey: latestRunKey }, "", hash);
  lastWrittenHash = location.hash;
}

function flushPendingHash() {
  if (pendingHash !== undefined && location.hash === lastWrittenHash) writeHash("replaceState", pendingHash);
  pendingHash = undefined;
}

function beginGesture(event: Event) {
  if ((event as KeyboardEvent).repeat) return;
  flushPendingHash();
  currentGesture = { hasHistoryEntry: false };
}

function endGesture() {
  const endingGesture = currentGesture;
  // Deferred, since the release itself may cause the gesture's last change.
  setTimeout(() => {
    if (currentGesture !== endingGesture) return;
    flushPendingHash();
    currentGesture = undefined;
  });
}

for (const type of ["pointerdown", "keydown"]) addEventListener(type, beginGesture, true);
for (const type of ["pointerup", "pointercancel", "keyup", "dragend"]) addEventListener(type, endGesture, true);
addEventListener("pagehide", flushPendingHash);

/** Returns the run that the current history entry showed when it was last open. */
export const getHistoryRunKey = (): BlobKey | undefined => history.state?.runKey;

/**
 * Makes `hash` the current URL's hash, and `runKey` its run. The first change of the hash in a gesture adds a history
 * entry, and later ones replace it.
 */
export function recordInHistory(hash: string, runKey?: BlobKey) {
  latestRunKey = runKey;
  if (location.hash !== lastWrittenHash) {
    // `hash` is the canonical form of the link that the user followed.
    pendingHash = undefined;
    writeHash("replaceState", hash);
  } else if (currentGesture?.hasHistoryEntry) {
    if (pendingHash === undefined) setTimeout(flushPendingHash, THROTTLE_MS);
    pendingHash = hash;
  } else if (hash !== lastWrittenHash) {
    // An iframe's entries would take over the Back button of the parent page.
    writeHash(isInIframe ? "replaceState" : "pushState", hash);
    if (currentGesture) currentGesture.hasHistoryEntry = true;
  } else {
    writeHash("replaceState", hash);
  }
}
