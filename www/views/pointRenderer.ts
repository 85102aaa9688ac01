// Draws a point cloud in perspective.

import type { PointsView } from "../client/index.ts";
import { buildRotationMatrix, type PointRaster, type Rotation } from "./pointRaster.ts";

/** The camera's movement about its target. */
export interface Orbit extends Rotation {
  /** At 1, the view's `extent` just fits. */
  zoom: number;
}

/** Draws `points` as squares on `canvas`, by way of `raster`. */
export function renderPoints(canvas: HTMLCanvasElement, raster: PointRaster, points: PointsView, orbit: Orbit) {
  const { width, height } = canvas;
  const { positions, colours, target, cameraDistance, extent } = points;
  const pixelsPerUnit = orbit.zoom * Math.min(width / extent[0], height / extent[1]);
  const [xx, xy, xz, yx, yy, yz, zx, zy, zz] = buildRotationMatrix(orbit);
  raster.beginFrame(canvas, Math.ceil(pixelsPerUnit * points.pointSize + 0.25), "square");
  for (let offset = 0; offset < positions.length; offset += 3) {
    const x = positions[offset] - target[0];
    const y = positions[offset + 1] - target[1];
    const z = positions[offset + 2] - target[2];
    const depth = cameraDistance - (zx * x + zy * y + zz * z);
    if (!(depth > 0)) continue;
    const scale = (pixelsPerUnit * cameraDistance) / depth;
    raster.drawPoint(
      width / 2 + scale * (xx * x + xy * y + xz * z),
      height / 2 - scale * (yx * x + yy * y + yz * z),
      depth,
      (colours[offset + 2] << 16) | (colours[offset + 1] << 8) | colours[offset],
    );
  }
  canvas.getContext("2d")?.putImageData(raster.image, 0, 0);
}
