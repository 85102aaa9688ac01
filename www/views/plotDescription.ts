import type { Plot, Series } from "../client/index.ts";
import { formatDecimal, formatSignificant } from "../common/format.ts";
import { computeMean } from "../common/math.ts";

/** A longer series is summarised. */
const MAX_LISTED_VALUE_COUNT = 12;

/** Returns the text alternative of a plot, for screen readers. */
export function describePlot({ x: xAxis, y: yAxis, series: allSeries }: Plot): string {
  const categories = xAxis.categories.length > 0 ? ` (${xAxis.categories.join(", ")})` : "";
  const seriesDescriptions = allSeries
    .filter((series) => series.y.length > 0)
    .map((series) => `${series.label || yAxis.label}: ${describeSeries(series)}`);
  return [`${yAxis.label} against ${xAxis.label}${categories}.`, ...seriesDescriptions].join(" ");
}

function describeSeries({ stroke: style, x, y }: Series): string {
  if (style === "cloud") return `${y.length} points, with a correlation of ${formatDecimal(computeCorrelation(x, y))}.`;
  if (y.length <= MAX_LISTED_VALUE_COUNT) return `${y.map(formatSignificant).join(", ")}.`;
  const lastIndex = y.length - 1;
  const peakIndex = y.reduce((bestIndex, value, index) => (value > y[bestIndex] ? index : bestIndex), 0);
  const trend = `from ${formatSignificant(y[0])} to ${formatSignificant(y[lastIndex])}.`;
  if (peakIndex === 0 || peakIndex === lastIndex) return trend;
  return `${trend} It peaks at ${formatSignificant(y[peakIndex])}, at ${formatSignificant(x[peakIndex])}.`;
}

function computeCovariance(a: number[], b: number[]): number {
  return computeMean(a.map((value, index) => value * b[index])) - computeMean(a) * computeMean(b);
}

/** Returns Pearson's correlation, or 0 if `x` or `y` is constant. */
function computeCorrelation(x: number[], y: number[]): number {
  const correlation = computeCovariance(x, y) / Math.sqrt(computeCovariance(x, x) * computeCovariance(y, y));
  return Number.isFinite(correlation) ? correlation : 0;
}
