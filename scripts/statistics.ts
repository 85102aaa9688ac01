// Summary statistics for reports. `values` must not be empty.

export const computeMean = (values: number[]) => values.reduce((sum, value) => sum + value) / values.length;

export function computeMedian(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}
