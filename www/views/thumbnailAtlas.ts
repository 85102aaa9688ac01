// Thumbnails as sprites that a canvas can draw.

import type { Thumbnails } from "../client/index.ts";

/** The transparent pixels between sprites, which keep one from bleeding into the next when it is scaled. */
const GAP = 2;

export const countThumbnails = ({ pixels, width, height, channelCount }: Thumbnails) =>
  pixels.length / (width * height * channelCount);

/** All images of one `Thumbnails` in a square grid. */
export class ThumbnailAtlas {
  readonly #canvas: OffscreenCanvas;
  readonly #thumbnails: Thumbnails;
  readonly #columnCount: number;

  /** `getInkColour` returns the CSS colour of the thumbnail at an index, and applies if the thumbnails are ink. */
  constructor(thumbnails: Thumbnails, getInkColour: (index: number) => string) {
    const { width, height, channelCount, pixels, isInk } = thumbnails;
    const count = countThumbnails(thumbnails);
    this.#thumbnails = thumbnails;
    this.#columnCount = Math.ceil(Math.sqrt(count)) || 1;
    const image = new ImageData(this.#columnCount * (width + GAP), this.#columnCount * (height + GAP));
    const rgbaPixels = new Uint32Array(image.data.buffer);
    const channelStride = channelCount === 1 ? 0 : 1;
    for (let index = 0, offset = 0; index < count; index++) {
      const [left, top] = this.#getCorner(index);
      for (let y = top; y < top + height; y++) {
        for (let x = left; x < left + width; x++, offset += channelCount) {
          rgbaPixels[y * image.width + x] = isInk
            ? pixels[offset] << 24
            : pixels[offset] |
              (pixels[offset + channelStride] << 8) |
              (pixels[offset + 2 * channelStride] << 16) |
              0xff000000;
        }
      }
    }
    this.#canvas = new OffscreenCanvas(image.width, image.height);
    const context = this.#canvas.getContext("2d");
    context?.putImageData(image, 0, 0);
    if (!context || !isInk) return;
    context.globalCompositeOperation = "source-atop";
    for (let index = 0; index < count; index++) {
      context.fillStyle = getInkColour(index);
      context.fillRect(...this.#getCorner(index), width, height);
    }
  }

  /** Draws the thumbnail at `index` in a square. `size` is in the units of `context`. */
  drawThumbnail(context: CanvasRenderingContext2D, index: number, left: number, top: number, size: number) {
    const { width, height } = this.#thumbnails;
    context.drawImage(this.#canvas, ...this.#getCorner(index), width, height, left, top, size, size);
  }

  #getCorner(index: number): [left: number, top: number] {
    const { width, height } = this.#thumbnails;
    return [(index % this.#columnCount) * (width + GAP), Math.floor(index / this.#columnCount) * (height + GAP)];
  }
}
