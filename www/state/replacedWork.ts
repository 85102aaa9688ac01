import { formatInteger } from "../common/format.ts";
import { areKeysEqual } from "../storage/blobStore.ts";
import { getCurrentSnapshot, type SessionState } from "./sessionState.ts";
import { holdsUserContent } from "./userInputs.ts";

/** Names the files, drawing or trained run that `oldState` has and `newState` lacks, if there is any. */
export function describeReplacedWork(oldState: SessionState, newState: SessionState): string | undefined {
  if (oldState.experiment === newState.experiment) {
    const unloadedNames = Object.entries(oldState.files)
      .filter(([inputName, file]) => newState.files[inputName] !== file)
      .map(([, { fileName }]) => fileName);
    if (unloadedNames.length > 0) return `Unloaded ${unloadedNames.join(" and ")}.`;
    const clearedParam = oldState.experiment.params
      .filter((param) => holdsUserContent(param) && param.pictured)
      .find(({ name }) => name in oldState.overrides && !(name in newState.overrides));
    if (clearedParam) return `Cleared “${clearedParam.label}”.`;
  }
  const step = getCurrentSnapshot(oldState)?.step;
  if (!step || newState.isTraining || areKeysEqual(oldState.runKey, newState.runKey)) return undefined;
  return `The previous run, at step ${formatInteger(step)}, is kept in Tools.`;
}
