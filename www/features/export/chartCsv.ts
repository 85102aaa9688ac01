// The data of a chart as CSV, without what is drawn only to guide the eye.

import type { Axis, Matrix, Plot, Series } from "../../client/index.ts";
import { formatRowsAsCsv } from "../../common/csv.ts";

/** Returns true for a straight reference line, such as a diagonal or a threshold, and for the stem under a dot. */
const isGuideLine = ({ stroke: style, x }: Series) =>
  x.length === 2 && (style === "dashed" || (style === "line" && x[0] === x[1]));

/** Returns true if `series` only marks the points of the `previous` one. */
const isDuplicate = (series: Series, previous?: Series) =>
  !series.label && series.stroke !== previous?.stroke && `${series.x} ${series.y}` === `${previous?.x} ${previous?.y}`;

/** Writes one row per data point. A value on a categorical axis is written as its category. */
export function formatPlotAsCsv(plot: Plot & { kind?: string }): string {
  const toField = ({ categories }: Axis, value: number) => categories[value] ?? value;
  // A history has no guides, but its dashed training curve may have two points.
  const dataSeries = plot.series.filter(
    (series, index) => plot.kind === "history" || !(isGuideLine(series) || isDuplicate(series, plot.series[index - 1])),
  );
  const rows = dataSeries.flatMap(({ label, stroke: style, x, y }) => {
    const seriesName = style === "aside" ? `${label} (right scale)` : label;
    return x.map((xValue, index) => [seriesName, toField(plot.x, xValue), toField(plot.y, y[index])]);
  });
  return formatRowsAsCsv([["Series", plot.x.label, plot.y.label], ...rows]);
}

/** In a confusion matrix, a row of zeros means that its class has no predictions yet, so its fields are left empty. */
export function formatMatrixAsCsv({ rows: rowAxis, columns: columnAxis, cells }: Matrix, isConfusion: boolean): string {
  const header = [`${rowAxis.label} against ${columnAxis.label}`, ...columnAxis.categories];
  const toFields = (row: number[]) => (isConfusion && !row.some(Boolean) ? row.map(() => undefined) : row);
  return formatRowsAsCsv([header, ...cells.map((row, index) => [rowAxis.categories[index], ...toFields(row)])]);
}
