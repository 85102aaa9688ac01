// The CSS colours of series and classes.

import type { Chip, ColourRole } from "../client/index.ts";

/** The number of `--category-N` properties in theme.css. */
export const CLASS_PALETTE_SIZE = 7;
const GOLDEN_ANGLE_DEGREES = 137.5;

const COLOURS_BY_ROLE = { accent: "var(--accent)", ink: "var(--text)", muted: "var(--text-muted)" };

/** Returns a colour of the theme's palette, or beyond its end, one of a series of well-separated hues. */
export function getClassColour(classIndex: number): string {
  if (classIndex < CLASS_PALETTE_SIZE) return `var(--category-${classIndex})`;
  return `oklch(${0.5 + 0.09 * (classIndex % 3)} 0.17 ${60 + classIndex * GOLDEN_ANGLE_DEGREES})`;
}

/** Returns a tint of the chip's class colour that deepens with its `strength`, or `undefined` if it has no class. */
export function getChipColour({ class: classIndex, strength }: Chip): string | undefined {
  if (classIndex === undefined) return undefined;
  return `color-mix(in srgb, ${getClassColour(classIndex)} ${Math.round(15 + 45 * strength)}%, var(--surface))`;
}

export const getRoleColour = (role: ColourRole) =>
  typeof role === "string" ? COLOURS_BY_ROLE[role] : getClassColour(role.category);
