// The scales and ticks of a plot's axes.

import { nice, tickStep, ticks } from "d3-array";
import { format, precisionFixed } from "d3-format";
import type { Axis } from "../client/index.ts";

type Interval = [start: number, end: number];

/** Maps data values linearly to CSS pixels. d3-scale would add its colour code to the first download. */
export interface Scale {
  (value: number): number;
  domain: Interval;
  pixelRange: Interval;
  /** Maps a position in CSS pixels to its data value. */
  invert(position: number): number;
}

const mapLinearly = (value: number, [fromStart, fromEnd]: Interval, [toStart, toEnd]: Interval) =>
  toStart + (toEnd - toStart) * (fromStart === fromEnd ? 0.5 : (value - fromStart) / (fromEnd - fromStart));

function createLinearScale(domain: Interval, pixelRange: Interval): Scale {
  const invert = (position: number) => mapLinearly(position, pixelRange, domain);
  return Object.assign((value: number) => mapLinearly(value, domain, pixelRange), { domain, pixelRange, invert });
}

/** The mean width of a character in a label. */
export const CHAR_WIDTH_PX = 5;
export const LINE_HEIGHT_PX = 11;
const LABEL_GAP_PX = 6;

/**
 * Returns a scale onto `pixelRange` that covers the axis's own range and all finite values of `valueArrays`. A limit
 * that comes from the data is rounded, so that it seldom changes during training.
 */
export function createScale({ range, categories }: Axis, valueArrays: number[][], pixelRange: Interval): Scale {
  if (categories.length > 0) return createLinearScale([-0.5, categories.length - 0.5], pixelRange);
  let [min, max] = range ?? [Infinity, -Infinity];
  for (const values of valueArrays) {
    for (const value of values) {
      if (value < min && value > -Infinity) min = value;
      if (value > max && value < Infinity) max = value;
    }
  }
  if (min > max) return createLinearScale([0, 1], pixelRange);
  if (min === max) return createLinearScale([min - 1, max + 1], pixelRange);
  const [roundedMin, roundedMax] = nice(min, max, 8);
  return createLinearScale([min === range?.[0] ? min : roundedMin, max === range?.[1] ? max : roundedMax], pixelRange);
}

interface Tick {
  /** In CSS pixels. */
  position: number;
  label: string;
  /** The label is one line below its neighbours, so that they do not overlap. */
  isStaggered?: boolean;
}

/** Returns the estimated width of the longest of `labels`, in CSS pixels. */
export const estimateMaxWidth = (labels: string[]) =>
  CHAR_WIDTH_PX * Math.max(0, ...labels.map(({ length }) => length));

/** Returns true if the axis has named categories, which a reader cannot interpolate, that do not fit side by side. */
export function hasCrowdedNames({ categories }: Axis, axisLengthPx: number): boolean {
  const hasNames = categories.some((label) => Number.isNaN(Number(label)));
  return hasNames && (estimateMaxWidth(categories) + LABEL_GAP_PX) * categories.length > axisLengthPx;
}

export const listCategoryTicks = ({ categories }: Axis, scale: Scale): Tick[] =>
  categories.map((label, index) => ({ position: scale(index), label }));

/** Returns about `targetCount` ticks for a numeric axis, and as many as fit for a categorical one. */
export function computeTicks(axis: Axis, scale: Scale, targetCount: number): Tick[] {
  if (axis.categories.length > 0) return computeCategoryTicks(axis, scale);
  // A single tick would not show the scale.
  const count = ticks(...scale.domain, targetCount).length > 1 ? targetCount : targetCount + 1;
  const formatTick = format(`,.${precisionFixed(tickStep(...scale.domain, count))}f`);
  return ticks(...scale.domain, count).map((value) => ({ position: scale(value), label: formatTick(value) }));
}

function computeCategoryTicks(axis: Axis, scale: Scale): Tick[] {
  const stride = Math.ceil((estimateMaxWidth(axis.categories) + LABEL_GAP_PX) / Math.abs(scale(1) - scale(0)));
  const categoryTicks = listCategoryTicks(axis, scale);
  // An unlabelled axis has a second line free.
  if (stride === 2 && !axis.label)
    return categoryTicks.map((tick, index) => ({ ...tick, isStaggered: index % 2 === 1 }));
  return categoryTicks.filter((_, index) => index % stride === 0);
}
