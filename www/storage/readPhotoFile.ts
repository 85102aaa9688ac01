// Decodes a user's photograph, with the browser's decoders where they lose nothing.

import { decodeImage } from "../client/imageFile.ts";
import type { DecodedImage } from "../client/index.ts";
import { decodePhotoInput } from "../client/stereoFile.ts";
import { sleep } from "../common/timeout.ts";
import { decodeBitmap, iterateStrips } from "./bitmapStrips.ts";

/** A larger image is read as greyscale, since every checkpoint of a run holds a copy of it. */
const MAX_COLOUR_MEGAPIXELS = 26;

/** Returns the image in `file` as the input `inputName`, or as `left` and `right` if the file holds both. */
export async function readPhotoFile(file: File, inputName: string): Promise<Record<string, DecodedImage>> {
  // A canvas would keep only the high byte of each sample.
  const decode = (bytes: Uint8Array) => (is16BitPng(bytes) ? decodeImage(bytes) : decodeWithCanvas(bytes));
  return decodePhotoInput(inputName, new Uint8Array(await file.arrayBuffer()), file.name, decode);
}

const is16BitPng = (bytes: Uint8Array) => String.fromCharCode(...bytes.subarray(1, 4)) === "PNG" && bytes[24] === 16;

/** Applies the file's EXIF orientation and keeps its resolution: the experiment does any scaling. */
async function decodeWithCanvas(bytes: Uint8Array): Promise<DecodedImage> {
  const bitmap = await decodeBitmap(new Blob([bytes as BlobPart]));
  try {
    const { width, height } = bitmap;
    const channelCount = width * height > MAX_COLOUR_MEGAPIXELS * 1e6 ? 1 : 3;
    const data = new Uint8Array(width * height * channelCount);
    let index = 0;
    for (const rgba of iterateStrips(bitmap, { left: 0, top: 0, width, height })) {
      for (let offset = 0; offset < rgba.length; offset += 4) {
        if (channelCount === 1) {
          // Rec. 601 luma, in 8-bit fixed point.
          data[index++] = (77 * rgba[offset] + 150 * rgba[offset + 1] + 29 * rgba[offset + 2] + 128) >> 8;
        } else {
          for (let channel = 0; channel < 3; channel++) data[index++] = rgba[offset + channel];
        }
      }
      // Keeps the page responsive.
      await sleep(0);
    }
    return { width, height, data };
  } finally {
    bitmap.close();
  }
}
