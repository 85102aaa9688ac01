// Reduces a picture or a frame of a video to a small square.

import { iterateStrips } from "./bitmapStrips.ts";

/** Returns, for each of `outputLength` cells, the input cells that it overlaps and the fraction that each covers. */
function computeAreaWeights(inputLength: number, outputLength: number) {
  const scale = inputLength / outputLength;
  return Array.from({ length: outputLength }, (_, outputIndex) => {
    const [start, end] = [outputIndex, outputIndex + 1].map((index) => (index * inputLength) / outputLength);
    const firstIndex = Math.floor(start);
    const weights = Float32Array.from(
      { length: Math.ceil(end) - firstIndex },
      (_, offset) => (Math.min(end, firstIndex + offset + 1) - Math.max(start, firstIndex + offset)) / scale,
    );
    return { firstIndex, weights };
  });
}

/**
 * Returns the central square of `source`, which is `width` by `height` pixels, as `[side, side, 3]` bytes: over white,
 * and resized by area averaging, as `decodeImage` does. A canvas's own scaling would alias, differently in each browser.
 */
export function readSquare(source: CanvasImageSource, width: number, height: number, side: number): Uint8Array {
  const cropSide = Math.min(width, height);
  const [left, top] = [width, height].map((length) => Math.floor((length - cropSide) / 2));
  const cells = computeAreaWeights(cropSide, side);
  const rowLength = 3 * side;
  // `[cropSide, side, 3]`: each row, resized.
  const rows = new Float32Array(cropSide * rowLength);
  let rowsOffset = 0;
  for (const rgba of iterateStrips(source, { left, top, width: cropSide, height: cropSide })) {
    for (let rowStart = 0; rowStart < rgba.length; rowStart += 4 * cropSide) {
      for (const { firstIndex, weights } of cells) {
        let red = 0;
        let green = 0;
        let blue = 0;
        for (let index = 0, offset = rowStart + 4 * firstIndex; index < weights.length; index++, offset += 4) {
          red += weights[index] * rgba[offset];
          green += weights[index] * rgba[offset + 1];
          blue += weights[index] * rgba[offset + 2];
        }
        rows[rowsOffset++] = red;
        rows[rowsOffset++] = green;
        rows[rowsOffset++] = blue;
      }
    }
  }
  return new Uint8Array(side * rowLength).map((_, outputIndex) => {
    const { firstIndex, weights } = cells[Math.floor(outputIndex / rowLength)];
    const start = firstIndex * rowLength + (outputIndex % rowLength);
    let sum = 0.5;
    for (let index = 0; index < weights.length; index++) sum += weights[index] * rows[start + index * rowLength];
    return sum;
  });
}
