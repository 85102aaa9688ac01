// Draws points into an image, with a depth buffer. It needs no WebGL context, which a browser may refuse or take away.

import { clamp } from "../common/math.ts";

/** The rotation of a camera about its target, in radians. */
export interface Rotation {
  /** A positive value turns the nearest points to the right. */
  yaw: number;
  /** A positive value turns the nearest points downwards. */
  pitch: number;
}

/** A higher resolution would cost time and show no more. */
const MAX_PIXEL_RATIO = 2;
/** In pixels. A smaller disc is drawn as a square. */
const MIN_DISC_DIAMETER = 4;

/** Sizes `canvas` for `width` by `height` CSS pixels, and returns its pixels per CSS pixel. */
export function resizeCanvas(canvas: HTMLCanvasElement, width: number, height: number): number {
  const pixelRatio = Math.min(devicePixelRatio, MAX_PIXEL_RATIO);
  const [pixelWidth, pixelHeight] = [width, height].map((length) => Math.max(1, Math.round(pixelRatio * length)));
  if (canvas.width !== pixelWidth) canvas.width = pixelWidth;
  if (canvas.height !== pixelHeight) canvas.height = pixelHeight;
  return pixelRatio;
}

/** Returns the row-major 3 x 3 matrix that maps a position to its rightward, upward and nearward coordinates. */
export function buildRotationMatrix({ yaw, pitch }: Rotation): number[] {
  const [sinYaw, cosYaw, sinPitch, cosPitch] = [Math.sin(yaw), Math.cos(yaw), Math.sin(pitch), Math.cos(pitch)];
  return [
    [cosYaw, 0, sinYaw],
    [sinPitch * sinYaw, cosPitch, -sinPitch * cosYaw],
    [-cosPitch * sinYaw, sinPitch, cosPitch * cosYaw],
  ].flat();
}

/** Keeps its buffers between frames of one size. */
export class PointRaster {
  image = new ImageData(1, 1);
  #pixels = new Uint32Array(1);
  #depths = new Float32Array(1);
  #width = 1;
  #height = 1;
  #side = 1;
  /** `[row, column]`: the fraction of each pixel of a point's square that the point covers. */
  #coverages = new Float32Array(1);

  /** Starts a transparent image, in which each point is `side` pixels wide. */
  beginFrame({ width, height }: { width: number; height: number }, side: number, shape: "square" | "disc") {
    if (this.#width !== width || this.#height !== height) {
      this.image = new ImageData(width, height);
      this.#depths = new Float32Array(width * height);
    }
    this.#pixels = new Uint32Array(this.image.data.buffer).fill(0);
    this.#depths.fill(Number.POSITIVE_INFINITY);
    [this.#width, this.#height, this.#side] = [width, height, side];
    const middle = (side - 1) / 2;
    this.#coverages = Float32Array.from({ length: side * side }, (_, index) => {
      const distance = Math.hypot((index % side) - middle, Math.floor(index / side) - middle);
      return shape === "square" || side < MIN_DISC_DIAMETER ? 1 : clamp(side / 2 + 0.5 - distance, 0, 1);
    });
  }

  /** Draws a point around pixel (`x`, `y`), where no point of lower `depth` is. `rgb` is 0xBBGGRR. */
  drawPoint(x: number, y: number, depth: number, rgb: number, opacity = 1) {
    const width = this.#width;
    const side = this.#side;
    const pixels = this.#pixels;
    const depths = this.#depths;
    const left = Math.floor(x - side / 2 + 0.5);
    const top = Math.floor(y - side / 2 + 0.5);
    const endColumn = Math.min(left + side, width);
    const endRow = Math.min(top + side, this.#height);
    for (let row = Math.max(top, 0); row < endRow; row++) {
      for (let column = Math.max(left, 0); column < endColumn; column++) {
        const index = row * width + column;
        if (depth >= depths[index]) continue;
        const coverage = this.#coverages[(row - top) * side + column - left];
        // The smooth edge of a disc is drawn only on the background, since pixels are replaced and not blended.
        if (coverage === 1) depths[index] = depth;
        else if (pixels[index] >>> 24 !== 0) continue;
        pixels[index] = rgb | ((255 * opacity * coverage) << 24);
      }
    }
  }
}
