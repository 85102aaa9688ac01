// Decodes image files with the core's own decoders, which also work in Node.
import { loadEngine } from "./engine.ts";
import { findJpegEnd, isJpeg } from "./jpeg.ts";
import { copyFileBytes, validateCount, validateOptions } from "./validation.ts";
import type { DecodedImage } from "./wasm/bindings/core.js";

export interface DecodeImageOptions {
  /** Crops the image to its central square, and resizes that to this many pixels a side. */
  side?: number;
  /** Converts that square to greyscale or RGB. By default, it has the file's channels. */
  channelCount?: 1 | 3;
}

const MAX_SIDE = 4096;

/** Decodes the bytes of a JPEG, PNG or WebP file, and applies its Exif orientation. */
export async function decodeImage(
  fileBytes: Uint8Array | ArrayBuffer,
  options: DecodeImageOptions = {},
): Promise<DecodedImage> {
  validateOptions(options, ["side", "channelCount"]);
  const { side, channelCount } = options;
  if (side !== undefined || channelCount !== undefined) validateCount("side", side as number, MAX_SIDE);
  if (channelCount !== undefined) validateCount("channelCount", channelCount, 3);
  const bytes = copyFileBytes("An image file", fileBytes);
  // The decoder would fill the missing part with grey.
  if (isJpeg(bytes) && findJpegEnd(bytes) === undefined) throw new Error("The JPEG image is truncated.");
  return (await loadEngine()).decodeImageFile(bytes, side, channelCount);
}
