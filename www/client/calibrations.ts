// The measured speeds on which the back end "auto" rests. The core measures an adapter once, and the threads share that.

/** The core's JSON for each adapter that this thread knows. */
export const calibrationCache = new Map<string, string>();

let changeListener: (() => void) | undefined;

/** Sets the function that is called after `mergeCalibrations` has changed the cache. */
export function setCalibrationListener(listener: () => void): void {
  changeListener = listener;
}

/** Adds the entries of another thread, or of a store, to the cache. */
export function mergeCalibrations(entries: Iterable<[string, string]>): void {
  const changedEntries = [...entries].filter(([key, json]) => calibrationCache.get(key) !== json);
  for (const [key, json] of changedEntries) calibrationCache.set(key, json);
  if (changedEntries.length > 0) changeListener?.();
}
