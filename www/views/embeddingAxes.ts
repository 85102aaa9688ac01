// Draws the axes of an embedding: a grid with ticks in two dimensions, and three lines in a cube in three.

import { computeTicks, createScale } from "./axes.ts";
import { type Camera, projectPoint, type Size } from "./embeddingCamera.ts";
import type { Layout, Point, Range } from "./embeddingLayout.ts";

export interface Theme {
  surface: string;
  text: string;
  secondaryText: string;
  divider: string;
  border: string;
  accent: string;
  fontFamily: string;
}

/** Lengths are in CSS pixels. */
const TICK_SPACING = 90;
const TEXT_INSET = 6;
const LINE_HEIGHT = 14;

/** Draws `text` with a halo that keeps it legible over points, in the context's font, alignment and fill. */
export function drawHaloText(
  context: CanvasRenderingContext2D,
  theme: Theme,
  text: string,
  at: Point,
  maxWidth?: number,
) {
  Object.assign(context, { strokeStyle: theme.surface, lineWidth: 4, lineJoin: "round", textBaseline: "middle" });
  context.strokeText(text, ...at, maxWidth);
  context.fillText(text, ...at, maxWidth);
}

/** Draws lines under what `context` already shows, and text over it. */
export function drawAxes(
  context: CanvasRenderingContext2D,
  { axes, is3d }: Layout,
  camera: Camera,
  size: Size,
  theme: Theme,
) {
  if (axes.length === 0) return;
  const project = (position: number[]) => projectPoint(position, camera, size);
  const drawLine = (start: Point, end: Point, colour: string) => {
    Object.assign(context, { strokeStyle: colour, lineWidth: 1, globalCompositeOperation: "destination-over" });
    context.beginPath();
    context.moveTo(...start);
    context.lineTo(...end);
    context.stroke();
    context.globalCompositeOperation = "source-over";
  };
  const drawText = (text: string, at: Point, textAlign: CanvasTextAlign, isName = false) => {
    const font = `${isName ? 600 : 400} 11px ${theme.fontFamily}`;
    Object.assign(context, { font, textAlign, fillStyle: isName ? theme.text : theme.secondaryText });
    drawHaloText(context, theme, text, at);
  };
  context.globalAlpha = 1;

  if (is3d) {
    for (const [axis, { name }] of axes.entries()) {
      const drawParallel = (first: number, second: number, colour: string) => {
        const [start, end] = [-1, 1].map((coordinate) => project([first, second].toSpliced(axis, 0, coordinate)));
        drawLine(start, end, colour);
      };
      drawParallel(0, 0, theme.border);
      for (const first of [-1, 1]) for (const second of [-1, 1]) drawParallel(first, second, theme.divider);
      drawText(name, project([0, 0, 0].with(axis, 1.12)), "center", true);
    }
    return;
  }

  const { width, height } = size;
  const corners = [project([-1, -1, 0]), project([1, 1, 0])];
  for (const [axis, { name, range }] of axes.entries()) {
    const layoutScale = createScale({ label: name, range, categories: [] }, [], [corners[0][axis], corners[1][axis]]);
    const pixelRange: Range =
      axis === 0 ? [2.5 * LINE_HEIGHT, width - LINE_HEIGHT] : [height - 2 * LINE_HEIGHT, 2 * LINE_HEIGHT];
    const visibleAxis = { label: name, range: pixelRange.map(layoutScale.invert) as Range, categories: [] };
    const tickCount = Math.max(2, (axis === 0 ? width : height) / TICK_SPACING);
    for (const { position, label } of computeTicks(visibleAxis, createScale(visibleAxis, [], pixelRange), tickCount)) {
      const line = Math.round(position) + 0.5;
      if (axis === 0) {
        drawLine([line, 0], [line, height], theme.divider);
        drawText(label, [line, height - LINE_HEIGHT / 2 - 2], "center");
      } else {
        drawLine([0, line], [width, line], theme.divider);
        drawText(label, [TEXT_INSET, line], "left");
      }
    }
    if (axis === 0) drawText(`${name} →`, [width - TEXT_INSET, height - 1.7 * LINE_HEIGHT], "right", true);
    else drawText(`↑ ${name}`, [TEXT_INSET, LINE_HEIGHT], "left", true);
  }
}
