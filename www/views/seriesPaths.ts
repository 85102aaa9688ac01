// SVG path data for the series of a plot. Points that are not finite are omitted.

import type { Series } from "../client/index.ts";
import type { Scale } from "./axes.ts";

type Point = [x: number, y: number];

const MAX_BAR_WIDTH_PX = 40;

const projectPoints = (series: Series, xScale: Scale, yScale: Scale) =>
  series.x.map((x, index): Point => [xScale(x), yScale(series.y[index] ?? Number.NaN)]);

const isFinitePoint = (point: Point) => point.every(Number.isFinite);

/** Rounds to a tenth of a pixel, which keeps long paths short. */
const formatPoint = (point: Point) => point.map((coordinate) => Math.round(10 * coordinate) / 10).join();

/**
 * Returns a polyline with a gap at each point that is not finite. An isolated point is closed, so that it is visible.
 */
export function buildLinePath(series: Series, xScale: Scale, yScale: Scale): string {
  const points = projectPoints(series, xScale, yScale);
  const isDrawn = points.map(isFinitePoint);
  const commands = points.map((point, index) => {
    if (!isDrawn[index]) return "";
    if (isDrawn[index - 1]) return `L${formatPoint(point)}`;
    return `M${formatPoint(point)}${isDrawn[index + 1] ? "" : "Z"}`;
  });
  return commands.join("");
}

/** Each point is a zero-length segment with a round cap, so that a scatter plot needs only one element. */
function buildPointsPath(series: Series, xScale: Scale, yScale: Scale): string {
  const points = projectPoints(series, xScale, yScale).filter(isFinitePoint);
  return points.map(([x, y]) => `M${x.toFixed(1)} ${y.toFixed(1)}h0`).join("");
}

function buildBarsPath(series: Series, barSeries: Series[], xScale: Scale, yScale: Scale): string {
  const [firstX = 0, secondX = firstX + 1] = series.x;
  const groupSpacing = Math.abs(xScale(secondX) - xScale(firstX));
  const barWidth = Math.min(MAX_BAR_WIDTH_PX, (0.72 * groupSpacing) / barSeries.length);
  const offset = (barSeries.indexOf(series) - barSeries.length / 2) * barWidth;
  const gap = barWidth > 6 ? 1 : 0;
  const baseline = yScale(0);
  const points = projectPoints(series, xScale, yScale).filter(isFinitePoint);
  return points.map(([x, y]) => `M${x + offset + gap} ${baseline}V${y}h${barWidth - 2 * gap}V${baseline}z`).join("");
}

/**
 * Returns the path of `series` in its own style. `barSeries` are all the plot's bar series, which stand side by side.
 */
export function buildSeriesPath(series: Series, barSeries: Series[], xScale: Scale, yScale: Scale): string {
  switch (series.stroke) {
    case "bars":
      return buildBarsPath(series, barSeries, xScale, yScale);
    case "cloud":
    case "dots":
      return buildPointsPath(series, xScale, yScale);
    default:
      return buildLinePath(series, xScale, yScale);
  }
}
