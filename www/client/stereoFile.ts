// Reads the files that hold both photographs of a stereo pair.
import { decodeImage } from "./imageFile.ts";
import { iterateAppendedJpegs } from "./jpeg.ts";
import { copyFileBytes } from "./validation.ts";
import type { DecodedImage } from "./wasm/bindings/core.js";

/** The `data` of the experiment `photos`. */
export type StereoImages = { left: DecodedImage; right: DecodedImage } | { sideBySide: DecodedImage };

type ImageDecoder = (bytes: Uint8Array) => Promise<DecodedImage>;

/** Two previews may precede the right view of an MPO file. Later images are not decoded. */
const MAX_APPENDED_IMAGE_COUNT = 3;
/** An appended image whose width or height differs by a larger fraction is a preview. */
const MAX_SIZE_DIFFERENCE = 0.1;

/**
 * Decodes a file that holds a stereo pair: the two images of an MPO file, the crossed halves of one whose `fileName`
 * ends in .jps or .pns, or else one side-by-side image.
 */
export async function decodeStereoFile(fileBytes: Uint8Array | ArrayBuffer, fileName = ""): Promise<StereoImages> {
  return splitStereoFile(copyFileBytes("An image file", fileBytes), fileName, decodeImage);
}

/** As `decodeStereoFile`, but a file with one image becomes the input `inputName`. */
export async function decodePhotoInput(
  inputName: string,
  bytes: Uint8Array,
  fileName: string,
  decode: ImageDecoder = decodeImage,
): Promise<Record<string, DecodedImage>> {
  const images = await splitStereoFile(bytes, fileName, decode);
  return "sideBySide" in images ? { [inputName]: images.sideBySide } : images;
}

async function splitStereoFile(bytes: Uint8Array, fileName: string, decode: ImageDecoder): Promise<StereoImages> {
  const image = await decode(bytes);
  if (/\.(jps|pns)$/i.test(fileName)) return { left: cropHalf(image, "right"), right: cropHalf(image, "left") };
  const isMpo = /\.mpo$/i.test(fileName);
  let appendedCount = 0;
  for (const jpeg of iterateAppendedJpegs(bytes)) {
    if (++appendedCount > MAX_APPENDED_IMAGE_COUNT) break;
    // A damaged preview does not make a photograph unusable.
    const right = await decode(jpeg).catch((error) => (isMpo ? Promise.reject(error) : undefined));
    const isSimilar = (side: "width" | "height") =>
      right && Math.abs(right[side] / image[side] - 1) <= MAX_SIZE_DIFFERENCE;
    if (right && isSimilar("width") && isSimilar("height")) return { left: image, right };
  }
  if (isMpo) throw new Error("The MPO file has no second image of the same size, so it is not a stereo pair.");
  return { sideBySide: image };
}

function cropHalf({ width, height, data }: DecodedImage, half: "left" | "right"): DecodedImage {
  const halfWidth = Math.floor(width / 2);
  const rowLength = data.length / height;
  const halfRowLength = (rowLength / width) * halfWidth;
  const halfData = new Uint8Array(halfRowLength * height);
  for (let y = 0; y < height; y++) {
    const start = half === "left" ? y * rowLength : (y + 1) * rowLength - halfRowLength;
    halfData.set(data.subarray(start, start + halfRowLength), y * halfRowLength);
  }
  return { width: halfWidth, height, data: halfData };
}
