import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Thumbnails } from "../client/index.ts";
import { resolveColour, useIsDarkScheme } from "./canvasColours.ts";
import { countThumbnails, ThumbnailAtlas } from "./thumbnailAtlas.ts";
import "./thumbnails.css";

/** Between thumbnails, in CSS pixels. */
export const THUMBNAIL_GAP = 3;

/** Filters and feature maps have at most this many pixels a side, and are scaled without interpolation. */
const MAX_PIXELATED_WIDTH = 16;

interface ThumbnailGridProps {
  thumbnails: Thumbnails;
  /** The accessible description. */
  label: string;
  /** The side of each thumbnail, in CSS pixels. */
  size: number;
  columnCount: number;
  /** Returns the CSS colour of the thumbnail at an index, if the thumbnails are ink. */
  getInkColour(index: number): string;
  /** One element to lay over each thumbnail, or none. */
  children?: ComponentChildren;
}

/** Thumbnails in a grid, on one canvas. */
export function ThumbnailGrid({ thumbnails, label, size, columnCount, getInkColour, children }: ThumbnailGridProps) {
  const canvasRef = useRef<HTMLCanvasElement>(null);
  const count = countThumbnails(thumbnails);
  const pitch = size + THUMBNAIL_GAP;
  const [width, height] = [Math.min(count, columnCount), Math.ceil(count / columnCount)].map((cellCount) =>
    Math.max(0, cellCount * pitch - THUMBNAIL_GAP),
  );
  useIsDarkScheme();
  useLayoutEffect(() => {
    const context = canvasRef.current?.getContext("2d");
    if (!context) return;
    context.canvas.width = Math.round(width * devicePixelRatio);
    context.canvas.height = Math.round(height * devicePixelRatio);
    context.scale(devicePixelRatio, devicePixelRatio);
    context.imageSmoothingEnabled = thumbnails.width > MAX_PIXELATED_WIDTH;
    context.fillStyle = resolveColour("var(--surface-inset)");
    const atlas = new ThumbnailAtlas(thumbnails, (index) => resolveColour(getInkColour(index)));
    for (let index = 0; index < count; index++) {
      const [left, top] = [(index % columnCount) * pitch, Math.floor(index / columnCount) * pitch];
      context.fillRect(left, top, size, size);
      atlas.drawThumbnail(context, index, left, top, size);
    }
  });
  return (
    <div
      class="thumbnail-grid"
      style={{ width: `${width}px`, height: `${height}px`, gap: `${THUMBNAIL_GAP}px`, "--size": `${size}px` }}
    >
      <canvas ref={canvasRef} role="img" aria-label={label} />
      {children}
    </div>
  );
}
