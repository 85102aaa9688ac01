/** Limits `value` to the range from `min` to `max`. Returns `max` if the range is empty. */
export const clamp = (value: number, min: number, max: number) => Math.min(max, Math.max(min, value));

export const computeSum = (values: number[]) => values.reduce((sum, value) => sum + value, 0);

/** Returns NaN if `values` is empty. */
export const computeMean = (values: number[]) => computeSum(values) / values.length;
