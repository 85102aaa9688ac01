// The geometry of an embedding's points. Positions are flat `[point, 3]` arrays.

import type { Projection } from "../client/index.ts";
import { clamp } from "../common/math.ts";

export type Point = [x: number, y: number];
export type Range = [min: number, max: number];

/** Some axes of a projection, moved and scaled to fit the cube from -1 to 1. */
export interface Layout {
  /** `[point, 3]`. The last point is the query. In two dimensions, z is 0. */
  positions: Float32Array;
  /** The name of each axis, and its values at -1 and 1. Empty for a map. */
  axes: { name: string; range: Range }[];
  is3d: boolean;
}

/** A group is labelled on the map only if it has this fraction of the points around its centre. */
const MIN_PURITY = 0.8;
/** Points that have collapsed are not magnified beyond this half range. */
export const MIN_RADIUS = 0.5;
/** Quantiles are estimated from at most this many points. */
const MAX_SAMPLE_SIZE = 1000;
/** This fraction of the values at each end may be outliers. */
const TAIL_FRACTION = 0.01;

/** Returns x and y of the point at `index`. */
export const getPoint = (positions: Float32Array, index: number): Point => [
  positions[3 * index],
  positions[3 * index + 1],
];

export const measureDistance = (a: Point, b: Point) => Math.hypot(a[0] - b[0], a[1] - b[1]);

export const countAxes = ({ axisNames }: Projection) => axisNames.length || 2;

const computeQuantile = (values: number[], fraction: number) =>
  Float64Array.from(values).sort()[Math.floor(fraction * values.length)];

/** Returns evenly spaced indices below `count`. */
export function sampleIndices(count: number): number[] {
  const sampleSize = Math.min(count, MAX_SAMPLE_SIZE);
  return Array.from({ length: sampleSize }, (_, index) => Math.floor((index * count) / sampleSize));
}

/** Returns the range of `count` values, without NaN and without values far beyond the rest. */
export function computeRobustRange(count: number, getValue: (index: number) => number): Range {
  let [min, max] = [Number.POSITIVE_INFINITY, Number.NEGATIVE_INFINITY];
  for (let index = 0; index < count; index++) {
    const value = getValue(index);
    if (value < min) min = value;
    if (value > max) max = value;
  }
  if (min > max) return [0, 0];
  const sample = sampleIndices(count).map(getValue).filter(Number.isFinite);
  const [low, high] = [computeQuantile(sample, TAIL_FRACTION), computeQuantile(sample, 1 - TAIL_FRACTION)];
  const margin = (high - low) / 2;
  return margin > 0 ? [Math.max(min, low - margin), Math.min(max, high + margin)] : [min, max];
}

/** Fits the two or three `axisIndices` of `projection`. Outliers are put on the cube's faces. */
export function fitLayout(projection: Projection, axisIndices: number[], is3d: boolean): Layout {
  const { axisNames, positions: coordinates, queryPosition } = projection;
  const axisCount = countAxes(projection);
  const pointCount = coordinates.length / axisCount;
  const ranges = axisIndices.map((axis) =>
    computeRobustRange(pointCount, (point) => coordinates[point * axisCount + axis]),
  );
  const radii = ranges.map(([min, max]) => Math.max((max - min) / 2, MIN_RADIUS));
  // Named axes share one scale, so that a circle is drawn as a circle.
  if (axisNames.length > 0) radii.fill(Math.max(...radii));

  const positions = new Float32Array(3 * (pointCount + 1));
  const axes = axisIndices.map((axis, dimension) => {
    const [middle, radius] = [(ranges[dimension][0] + ranges[dimension][1]) / 2, radii[dimension]];
    for (let point = 0; point <= pointCount; point++) {
      const value = point < pointCount ? coordinates[point * axisCount + axis] : queryPosition[axis];
      positions[3 * point + dimension] = clamp((value - middle) / radius, -1, 1) || 0;
    }
    return { name: axisNames[axis], range: [middle - radius, middle + radius] as Range };
  });
  return { positions, axes: axisNames.length > 0 ? axes : [], is3d };
}

/**
 * Returns 1 for each of `points` that has room for its thumbnail, and 0 for the rest. Earlier points have priority, so
 * mostly the same ones are chosen while the points move.
 */
export function selectSeparatedPoints(points: Point[], minDistance: number, isCovered: (point: Point) => boolean) {
  const selectedPoints: Point[] = [];
  return points.map(([x, y]) => {
    if (isCovered([x, y])) return 0;
    if (selectedPoints.some((other) => (other[0] - x) ** 2 + (other[1] - y) ** 2 < minDistance ** 2)) return 0;
    selectedPoints.push([x, y]);
    return 1;
  });
}

/**
 * Returns the index of the point, other than the query, that is nearest to `origin` among those whose offset from it
 * passes `isCandidate`.
 */
export function findNearestPoint(
  positions: Float32Array,
  [originX, originY]: Point,
  isCandidate: (x: number, y: number, distance: number) => boolean,
): number | undefined {
  let [nearestIndex, minDistance]: [number | undefined, number] = [undefined, Number.POSITIVE_INFINITY];
  for (let index = 0; index < positions.length / 3 - 1; index++) {
    const x = positions[3 * index] - originX;
    const y = positions[3 * index + 1] - originY;
    const distance = Math.sqrt(x * x + y * y);
    if (distance < minDistance && isCandidate(x, y, distance)) [nearestIndex, minDistance] = [index, distance];
  }
  return nearestIndex;
}

/**
 * Returns where to label the points `members` of `allPoints`: their centre, the height of their top above it, and
 * whether they lie apart from the other points.
 */
export function locateLabel(positions: Float32Array, members: number[], allPoints: number[]) {
  if (members.length === 0) return { centre: [0, 0, 0], height: 0, isSeparate: false };
  const coordinates = [0, 1, 2].map((axis) => members.map((point) => positions[3 * point + axis]));
  const centre = coordinates.map((values) => computeQuantile(values, 0.5));
  const [x, y, z] = centre;
  const measureRadius = (point: number) =>
    Math.hypot(positions[3 * point] - x, positions[3 * point + 1] - y, positions[3 * point + 2] - z);
  const radius = computeQuantile(members.map(measureRadius), 0.75);
  const countInside = (points: number[]) => points.filter((point) => measureRadius(point) <= radius).length;
  const height = Math.min(computeQuantile(coordinates[1], 0.95) - y, 1.5 * radius);
  return { centre, height, isSeparate: countInside(members) > MIN_PURITY * countInside(allPoints) };
}
