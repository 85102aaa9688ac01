// Draws grids of numbers on a canvas.

import { useLayoutEffect, useRef } from "preact/hooks";
import type { Grid, Shading } from "../client/index.ts";
import { clamp } from "../common/math.ts";

/** A rectangle, in CSS pixels. */
export interface Rect {
  x: number;
  y: number;
  width: number;
  height: number;
}

/** Fills `target` with one block of colour per value of `grid`. */
type DrawGrid = (grid: Grid, shading: Shading, target: Rect) => void;

export const countGridRows = (grid: Grid) => Math.ceil(grid.values.length / grid.width);

const NEGATIVE_RGB = [226, 112, 16];
const POSITIVE_RGB = [36, 112, 214];

const getSignRgb = (value: number) => (value < 0 ? NEGATIVE_RGB : POSITIVE_RGB);

/** Magnitude is shown as opacity, so that one scale suits both the light and the dark theme. */
const computeOpacity = (value: number) => Math.min(1, Math.abs(value) ** 0.75);

/** Returns the CSS colour of `value` on the diverging scale from -1 to 1. */
export const getSignedColour = (value: number) =>
  `rgb(${getSignRgb(value).join(" ")} / ${computeOpacity(value).toFixed(2)})`;

/** Returns the colour of `value` as packed RGBA, with red in the lowest byte. */
function encodePixel(value: number, shading: Shading): number {
  if (shading === "light") return 0xff000000 | (0x010101 * Math.round(255 * clamp(value, 0, 1)));
  const rgb = getSignRgb(value);
  return rgb[0] | (rgb[1] << 8) | (rgb[2] << 16) | (Math.round(255 * computeOpacity(value)) << 24);
}

const toDevicePixels = (cssPixels: number) => Math.round(cssPixels * devicePixelRatio);

/**
 * Returns the `cellCount + 1` cell boundaries along one axis, on whole device pixels so that cells meet without seams.
 */
function computeCellEdges(start: number, length: number, cellCount: number, maxEdge: number): number[] {
  return Array.from({ length: cellCount + 1 }, (_, index) =>
    clamp(toDevicePixels(start + (index * length) / cellCount), 0, maxEdge),
  );
}

/** The result writes pixels directly, because one `fillRect` per cell is too slow for thousands of cells. */
function createGridDrawer({ data, width, height }: ImageData): DrawGrid {
  const pixels = new Uint32Array(data.buffer);
  return (grid, shading, target) => {
    const xEdges = computeCellEdges(target.x, target.width, grid.width, width);
    const yEdges = computeCellEdges(target.y, target.height, countGridRows(grid), height);
    for (let index = 0; index < grid.values.length; index++) {
      const column = index % grid.width;
      const row = (index - column) / grid.width;
      const pixel = encodePixel(grid.values[index], shading);
      for (let y = yEdges[row]; y < yEdges[row + 1]; y++) {
        pixels.fill(pixel, y * width + xEdges[column], y * width + xEdges[column + 1]);
      }
    }
  };
}

/** Returns a ref for a canvas of `width` by `height` CSS pixels, which `drawContents` redraws after every render. */
export function useGridCanvas(width: number, height: number, drawContents: (drawGrid: DrawGrid) => void) {
  const canvasRef = useRef<HTMLCanvasElement>(null);
  useLayoutEffect(() => {
    const context = canvasRef.current?.getContext("2d");
    const deviceSize = { width: toDevicePixels(width), height: toDevicePixels(height) };
    if (!context || !(deviceSize.width > 0 && deviceSize.height > 0)) return;
    const { canvas } = context;
    if (canvas.width !== deviceSize.width || canvas.height !== deviceSize.height) Object.assign(canvas, deviceSize);
    const image = new ImageData(deviceSize.width, deviceSize.height);
    drawContents(createGridDrawer(image));
    context.putImageData(image, 0, 0);
  });
  return canvasRef;
}
