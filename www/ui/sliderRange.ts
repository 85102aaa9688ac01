// The values to which a slider or a drag snaps.

import { clamp } from "../common/math.ts";
import type { NumericParam } from "../state/parameters.ts";

const MIN_STEP_COUNT = 40;
/** The leading digits of a logarithmic slider's values, in each decade. */
const MANTISSAS = [1, 1.5, 2, 3, 4, 5, 6, 8];

/** Removes floating-point noise, as in 0.30000000000000004. */
const roundValue = (value: number) => Number(value.toPrecision(10));

/** Returns 1 for an integer parameter, and otherwise the power of ten that divides its range into 40 to 400 steps. */
export function computeStepSize({ kind, min, max }: NumericParam): number {
  return kind === "integer" ? 1 : roundValue(10 ** Math.floor(Math.log10((max - min) / MIN_STEP_COUNT)));
}

/** Rounds `value` to a multiple of the parameter's step size, and clamps it to its range. */
export function snapValue(param: NumericParam, value: number): number {
  const stepSize = computeStepSize(param);
  return clamp(roundValue(Math.round(value / stepSize) * stepSize), param.min, param.max);
}

/** Returns round values at roughly equal ratios, ascending, including the parameter's limits and default. */
export function listLogarithmicValues({ kind, min, max, default: defaultValue }: NumericParam): number[] {
  const values = [min, max, Number(defaultValue)];
  for (let exponent = Math.floor(Math.log10(min || max / 1000)); 10 ** exponent < max; exponent++) {
    values.push(...MANTISSAS.map((mantissa) => roundValue(mantissa * 10 ** exponent)));
  }
  const isValid = (value: number) => value >= min && value <= max && (kind === "number" || Number.isInteger(value));
  return [...new Set(values)].filter(isValid).sort((a, b) => a - b);
}

/** Returns the slider's next value above `value` if `direction` is 1, or below it if -1, within the range of `param`. */
export function stepValue(param: NumericParam, value: number, direction: 1 | -1): number {
  if (!param.logarithmic) return snapValue(param, value + direction * computeStepSize(param));
  const logValues = listLogarithmicValues(param);
  if (direction === 1) return logValues.find((logValue) => logValue > value) ?? param.max;
  return logValues.findLast((logValue) => logValue < value) ?? param.min;
}
