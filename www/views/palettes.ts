// Colour maps for the 8-bit pixel values of a raster view.

import type { Palette } from "../client/index.ts";

/** Evenly spaced samples of viridis (van der Walt and Smith, CC0), which is monotonic for all common colour vision. */
const VIRIDIS = [0x440154, 0x472d7b, 0x3b528b, 0x2c728e, 0x21918c, 0x28ae80, 0x5ec962, 0xaddc30, 0xfde725];

/** Returns `[red, green, blue]` at `fraction`, from 0 to 1. */
export function interpolateViridis(fraction: number): number[] {
  const position = fraction * (VIRIDIS.length - 1);
  const lowerIndex = Math.min(Math.floor(position), VIRIDIS.length - 2);
  return [16, 8, 0].map((bitShift) => {
    const lower = (VIRIDIS[lowerIndex] >> bitShift) & 255;
    const upper = (VIRIDIS[lowerIndex + 1] >> bitShift) & 255;
    return lower + (upper - lower) * (position - lowerIndex);
  });
}

/** Each maps a pixel value to `[red, green, blue, alpha]`. "ink" is black on transparent; the dark theme inverts it. */
const COLOUR_MAPS: Record<Palette, (value: number) => number[]> = {
  ink: (value) => [28, 33, 40, value],
  grey: (value) => [value, value, value, 255],
  redCyan: (value) => [17 * (value >> 4), 17 * (value & 15), 17 * (value & 15), 255],
  depth: (value) => (value === 0 ? [0, 0, 0, 0] : [...interpolateViridis((value - 1) / 254), 255]),
};

const lookupTableCache = new Map<Palette, Uint32Array>();

/** Returns the palette's 256 colours, each packed as one pixel of an `ImageData`. */
export function getLookupTable(palette: Palette): Uint32Array {
  let table = lookupTableCache.get(palette);
  if (!table) {
    const channels = Array.from({ length: 256 }, (_, value) => COLOUR_MAPS[palette](value)).flat();
    table = new Uint32Array(Uint8ClampedArray.from(channels).buffer);
    lookupTableCache.set(palette, table);
  }
  return table;
}

/** Returns a CSS gradient of the palette's values 1 to 255, from left to right. */
export function buildCssGradient(palette: Palette): string {
  const colourStops = Array.from({ length: 9 }, (_, index) => {
    const [red, green, blue, alpha] = COLOUR_MAPS[palette](1 + (254 * index) / 8);
    return `rgb(${red} ${green} ${blue} / ${alpha / 255})`;
  });
  return `linear-gradient(to right, ${colourStops})`;
}
