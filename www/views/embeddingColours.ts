// Maps a variable of an embedding to the colours of its points.

import type { EmbeddingView, PointVariable } from "../client/index.ts";
import { formatSignificant } from "../common/format.ts";
import { clamp } from "../common/math.ts";
import { getClusterColour, resolveColour } from "./canvasColours.ts";
import { CLASS_PALETTE_SIZE, getClassColour } from "./colours.ts";
import { computeRobustRange, type Range } from "./embeddingLayout.ts";
import { interpolateViridis } from "./palettes.ts";

export interface Colouring {
  /** For each point, an index into `colours`. */
  levels: Uint16Array;
  /** CSS colours. The last is for a missing value. */
  colours: string[];
  /** The name of each level but the last; empty unless the variable is categorical. */
  names: string[];
  /** The values at the ends of a continuous scale. */
  range?: Range;
  hasMissingValues: boolean;
}

/** The number of colours in a continuous scale. */
const LEVEL_COUNT = 64;
const MISSING_COLOUR = "var(--text-muted)";

/** Returns viridis at `fraction`, without the end that is too close to the background. */
const getLinearColour = (fraction: number, isDark: boolean) =>
  `rgb(${interpolateViridis(isDark ? 0.2 + 0.8 * fraction : 0.92 * fraction).join(" ")})`;

/**
 * Returns the colour at `fraction` of a circle whose axes are lightness and blue to yellow, so that every angle differs
 * without red-green vision too.
 */
function getCircularColour(fraction: number, isDark: boolean): string {
  const [cos, sin] = [Math.cos(2 * Math.PI * fraction), Math.sin(2 * Math.PI * fraction)];
  const coordinates = [(isDark ? 0.7 : 0.62) + 0.17 * sin, -0.11 * sin, -0.14 * cos];
  return `oklab(${coordinates.map((value) => value.toFixed(3)).join(" ")})`;
}

/** Colours the points of `embedding` by `variable`, or all alike without one. */
export function buildColouring(
  embedding: EmbeddingView,
  variable: PointVariable | undefined,
  isDark: boolean,
): Colouring {
  const levels = new Uint16Array(embedding.pointNumbers.length);
  if (!variable) return { levels, colours: ["var(--accent)", MISSING_COLOUR], names: [], hasMissingValues: false };
  const { values, scale } = variable;
  const assignLevels = (colours: string[], getLevel: (value: number) => number) => {
    for (let point = 0; point < levels.length; point++) {
      levels[point] = Number.isNaN(values[point]) ? colours.length : getLevel(values[point]);
    }
    return { levels, colours: [...colours, MISSING_COLOUR], hasMissingValues: levels.includes(colours.length) };
  };
  if (scale.kind === "categorical") {
    // Thumbnails have the colours that other panels give their clusters.
    const getColour =
      embedding.thumbnails || scale.names.length > CLASS_PALETTE_SIZE ? getClusterColour : getClassColour;
    const colours = scale.names.map((_, index) => getColour(index));
    return { ...assignLevels(colours, (value) => value), names: scale.names };
  }

  let [min, max] = computeRobustRange(values.length, (point) => values[point]);
  const isCircular = scale.kind === "circular";
  if (isCircular) [min, max] = min < 0 ? [-scale.period / 2, scale.period / 2] : [0, scale.period];
  const getColour = isCircular ? getCircularColour : getLinearColour;
  const colours = Array.from({ length: LEVEL_COUNT }, (_, level) => getColour((level + 0.5) / LEVEL_COUNT, isDark));
  const getLevel = (value: number) => {
    const fraction = (value - min) / (max - min) || 0;
    return clamp(LEVEL_COUNT * (isCircular ? fraction - Math.floor(fraction) : fraction), 0, LEVEL_COUNT - 1);
  };
  return { ...assignLevels(colours, getLevel), names: [], range: [min, max] };
}

/** Returns each CSS colour as 0xBBGGRR. */
export function convertToRgb(colours: string[]): Uint32Array {
  const context = new OffscreenCanvas(colours.length, 1).getContext("2d", { willReadFrequently: true });
  if (!context) return new Uint32Array(colours.length);
  for (const [index, colour] of colours.entries()) {
    context.fillStyle = resolveColour(colour);
    context.fillRect(index, 0, 1, 1);
  }
  return new Uint32Array(context.getImageData(0, 0, colours.length, 1).data.buffer).map((rgba) => rgba & 0xffffff);
}

/** Returns the value of `variable` at `point`, as text. */
export function formatValue({ values, scale }: PointVariable, point: number): string {
  const value = values[point];
  if (Number.isNaN(value)) return "none";
  return scale.kind === "categorical" ? scale.names[value] : formatSignificant(value);
}
