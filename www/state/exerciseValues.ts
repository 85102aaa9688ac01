// Combines the settings of an exercise with the user's own.

import { readTabValue, writeTabValue } from "../storage/tabStorage.ts";
import { hasFiles } from "./loadedFiles.ts";
import { affectsTraining, filterValues, type ParamValues, pickValuesByEffect } from "./parameters.ts";
import type { RunConfig } from "./runConfig.ts";
import { carryUserInputs } from "./userInputs.ts";

/** The latest exercise that was started in an experiment. */
interface StartedExercise {
  exerciseValues: ParamValues;
  /** The user's overrides before it started. */
  userValues: ParamValues;
}

/** Returns `overrides`, with each value that `exercise` set replaced by the user's earlier one, if there was any. */
function revertExercise(overrides: ParamValues, exercise?: StartedExercise): ParamValues {
  if (!exercise) return overrides;
  const isFromExercise = (name: string) => name in overrides && `${overrides[name]}` === exercise.exerciseValues[name];
  return {
    ...filterValues(overrides, (name) => !isFromExercise(name)),
    ...filterValues(exercise.userValues, isFromExercise),
  };
}

/**
 * Returns the values with which an exercise starts, and records that it has. They include the user's inputs. If
 * `exerciseValues` change only the test input of a trained run, they also include the user's training settings, unless
 * those select a negative control.
 */
export function beginExercise(config: RunConfig, exerciseValues: ParamValues, isTrained: boolean): ParamValues {
  const { experiment, overrides, files } = config;
  const storageName = `exercise ${experiment.id}`;
  const userValues = revertExercise(overrides, readTabValue<StartedExercise>(storageName));
  writeTabValue(storageName, { exerciseValues, userValues });
  const changesTraining = experiment.params.some((param) => param.name in exerciseValues && affectsTraining(param));
  const isNegativeControl = experiment.presetDetails.some(({ name, control }) => control && name === userValues.preset);
  const keepsTraining = isTrained && !changesTraining && !isNegativeControl;
  const trainingValues = keepsTraining ? pickValuesByEffect(experiment, userValues, "training") : {};
  return { ...trainingValues, ...carryUserInputs(experiment, userValues, exerciseValues, hasFiles(files)) };
}
