// Decodes a picture file to a small square, with the browser's decoders.

import { findJpegEnd, isJpeg } from "../client/jpeg.ts";
import { decodeBitmap } from "./bitmapStrips.ts";
import { readSquare } from "./readSquare.ts";

/** Returns the central square of the picture in `file`, upright, as `[side, side, 3]` bytes. */
export async function decodeSquare(file: Blob, side: number): Promise<Uint8Array> {
  const bytes = new Uint8Array(await file.arrayBuffer());
  if (isJpeg(bytes) && findJpegEnd(bytes) === undefined) throw new Error("The JPEG image is truncated.");
  const bitmap = await decodeBitmap(file);
  try {
    return readSquare(bitmap, bitmap.width, bitmap.height, side);
  } finally {
    bitmap.close();
  }
}
