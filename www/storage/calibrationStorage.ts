// Keeps the calibrations of this browser's GPU adapters in localStorage, so that each adapter is measured once.

import { calibrationCache, mergeCalibrations, setCalibrationListener } from "../client/calibrations.ts";
import { storageNamespace } from "../common/browsingContext.ts";

const STORAGE_KEY = `${storageNamespace} calibrations`;

/** Loads the stored calibrations, and stores each new one. Where storage is blocked, they last until a reload. */
export function persistCalibrations() {
  try {
    mergeCalibrations(new Map(JSON.parse(localStorage.getItem(STORAGE_KEY) ?? "[]")));
  } catch {
    // The adapter is measured again. The core validates each entry.
  }
  setCalibrationListener(() => {
    try {
      localStorage.setItem(STORAGE_KEY, JSON.stringify([...calibrationCache]));
    } catch {
      // Storage is blocked or full.
    }
  });
}
