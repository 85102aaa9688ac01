// Which parameters can be swept, and validation of the sweep form.

import { type Param, resolveSettings, type Value } from "../../client/index.ts";
import { GROUPED_NUMBER_PATTERN, normaliseNumberText } from "../../common/numberText.ts";
import { getFilesKey } from "../../state/fileStore.ts";
import { isFormulaConstant } from "../../state/formulaConstants.ts";
import { getFileNames } from "../../state/loadedFiles.ts";
import {
  affectsTraining,
  findChangedParams,
  isNumeric,
  isParamActive,
  type NumericParam,
  type ParamValues,
  pickValues,
} from "../../state/parameters.ts";
import { formatParameters } from "../../state/parameterText.ts";
import type { RunConfig } from "../../state/runConfig.ts";
import { carryUserInputs } from "../../state/userInputs.ts";
import { areKeysEqual, type BlobKey } from "../../storage/blobStore.ts";
import { listLogarithmicValues, snapValue } from "../../ui/sliderRange.ts";

export const MAX_SEED_COUNT = 20;
const MAX_VALUE_COUNT = 12;
const SUGGESTED_VALUE_COUNT = 5;
/** The multiples of its current value that are suggested for a constant of a formula. */
const SUGGESTED_FACTORS = [0.1, 0.3, 1, 3, 10];

/** One run is trained for each combination of `values` and `seeds`. All share the other settings. */
export interface SweepConfig extends Pick<RunConfig, "experiment" | "overrides"> {
  /** Identifies the user's files, if any. A sweep's results outlast the files themselves. */
  filesKey?: BlobKey;
  fileNames: string[];
  param: Param;
  /** The values of `param`. */
  values: Value[];
  seeds: number[];
}

/**
 * Returns the active training parameters with listable values, advanced ones last. The seed is averaged over instead.
 */
export function listSweepableParams({ experiment, values }: RunConfig): Param[] {
  const isListable = (param: Param) => isNumeric(param) || param.kind === "choice" || param.kind === "switch";
  const isListedLast = ({ name, folded: isAdvanced }: Param) => isAdvanced || name === "preset";
  return experiment.params
    .filter(
      (param) => affectsTraining(param) && param.name !== "seed" && isListable(param) && isParamActive(param, values),
    )
    .sort((a, b) => Number(isListedLast(a)) - Number(isListedLast(b)));
}

/** Returns every value of a choice or a switch. */
export const listOptions = (param: Param): Value[] => (param.kind === "choice" ? param.choices : [false, true]);

/** Returns the options of `param`, or a few values spread over its range. */
export function suggestValues(param: Param): Value[] {
  if (!isNumeric(param)) return listOptions(param);
  if (isFormulaConstant(param) && param.logarithmic) {
    return SUGGESTED_FACTORS.map((factor) => Number((factor * Number(param.default)).toPrecision(3)));
  }
  const logValues = param.logarithmic ? listLogarithmicValues(param) : undefined;
  const values = Array.from({ length: SUGGESTED_VALUE_COUNT }, (_, index) => {
    const fraction = index / (SUGGESTED_VALUE_COUNT - 1);
    if (logValues) return logValues[Math.round(fraction * (logValues.length - 1))];
    return snapValue(param, param.min + fraction * (param.max - param.min));
  });
  return [...new Set(values)];
}

/**
 * Splits `text` into the values of `param`, still as text. A comma separates values, except as a thousands separator,
 * or as a decimal comma in a list that has semicolons. Throws if a comma is ambiguous.
 */
export function splitNumberList(text: string, param: NumericParam): string[] {
  const { min, max } = isFormulaConstant(param) ? { min: -Infinity, max: Infinity } : param;
  const isValid = (token: string) => !/^0\d/.test(token) && Number(token) >= min && Number(token) <= max;
  const words = text.split(/,?[\s;]+/).filter(Boolean);
  const tokens = words.flatMap((word) => {
    const number = normaliseNumberText(word);
    const parts = word.split(",").filter(Boolean);
    const isGrouped = GROUPED_NUMBER_PATTERN.test(word) && parts.length > 1;
    if (text.includes(";") && number !== word) return [number];
    if (!isGrouped) return parts.map(normaliseNumberText);
    if (!parts.every(isValid)) return [number];
    if (!isValid(number)) return parts;
    if (words.length > 1) return [number];
    throw new Error(`“${word}” could be one value or several. Write ${number}, or ${parts.join(", ")}.`);
  });
  if (tokens.length > MAX_VALUE_COUNT) throw new Error(`Give at most ${MAX_VALUE_COUNT} values, not ${tokens.length}.`);
  return tokens;
}

/** Returns the training parameters' overrides that all trials of `config` share. */
function getFixedOverrides({ experiment, overrides, filesKey, param }: SweepConfig): ParamValues {
  const baseOverrides =
    param.name === "preset" ? carryUserInputs(experiment, overrides, { preset: "default" }, !!filesKey) : overrides;
  const fixedParams = experiment.params.filter(
    (other) => affectsTraining(other) && other.name in baseOverrides && ![param.name, "seed"].includes(other.name),
  );
  return pickValues(baseOverrides, fixedParams);
}

/** Names the files and the settings, other than defaults, that all trials share. */
export function describeFixedSettings(config: SweepConfig): string {
  const fixedOverrides = getFixedOverrides(config);
  const fixedParams = config.experiment.params.filter(({ name }) => name in fixedOverrides);
  const settings = [...config.fileNames, ...formatParameters(fixedParams, fixedOverrides)];
  return settings.join(", ") || (config.param.name === "preset" ? "each preset’s own settings" : "default settings");
}

/** Returns true if the same sweep, started from `pageConfig`, would have the same files and fixed settings. */
export function matchesPageConfig(config: SweepConfig, pageConfig: RunConfig): boolean {
  const hasSameFiles = areKeysEqual(config.filesKey, getFilesKey(pageConfig.files));
  const [sweepOverrides, pageOverrides] = [config, { ...config, overrides: pageConfig.overrides }].map(
    getFixedOverrides,
  );
  return hasSameFiles && findChangedParams(config.experiment, sweepOverrides, pageOverrides).length === 0;
}

/**
 * Validates `requestedValues`, or rejects with a message that says what is valid. The seeds count up from that of
 * `baseConfig`.
 */
export async function createSweepConfig(
  baseConfig: RunConfig,
  param: Param,
  requestedValues: Value[],
  seedCount: number,
): Promise<SweepConfig> {
  const { experiment, overrides, files } = baseConfig;
  if (requestedValues.length === 0) throw new Error("Give at least one value.");
  if (!Number.isInteger(seedCount) || seedCount < 1 || seedCount > MAX_SEED_COUNT) {
    throw new Error(`The number of seeds must be a whole number from 1 to ${MAX_SEED_COUNT}.`);
  }
  const validateValue = async (name: string, value: Value) =>
    // A constant of a formula is written into its text, and so has no entry in the result.
    (await resolveSettings(experiment.id, { ...(isFormulaConstant(param) && overrides), [name]: value })).values[
      name
    ] ?? Number(value);
  const values = [...new Set(await Promise.all(requestedValues.map((value) => validateValue(param.name, value))))];
  if (isNumeric(param)) values.sort((a, b) => Number(a) - Number(b));
  const seeds = Array.from({ length: seedCount }, (_, index) => Number(baseConfig.values.seed) + index);
  await validateValue("seed", seeds[seedCount - 1]);
  return { experiment, overrides, filesKey: getFilesKey(files), fileNames: getFileNames(files), param, values, seeds };
}
