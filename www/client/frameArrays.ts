// Converts arrays of frames, of any size, into the collection of images that a run takes.
import { copyArray } from "./arrays.ts";
import { type Clip, joinClips, MAX_FRAME_COUNT, splitFrames } from "./clips.ts";
import type { FrameArray, InputDataByName } from "./inputs.ts";
import { runOperation } from "./operations.ts";
import { PICTURE_SIDE } from "./pictureFiles.ts";
import { isFrameArray, validateCount, validateObject, validateOptions } from "./validation.ts";

/** Returns `data` with a collection in place of each `FrameArray`. */
export async function convertFrameArrays(data: InputDataByName): Promise<InputDataByName> {
  validateObject("data", data);
  const convertedData = { ...data };
  for (const [name, input] of Object.entries(data)) {
    if (isFrameArray(input)) convertedData[name] = joinClips(await convertToClips(name, input));
  }
  return convertedData;
}

/** Reduces each frame of `array` to its central square, and splits them into clips. Errors refer to it as `name`. */
export async function convertToClips(name: string, array: FrameArray): Promise<Clip[]> {
  validateOptions(array, ["data", "shape", "sequenceLengths", "labels"]);
  const images = copyArray(name, array);
  const [frameCount] = images.shape;
  if (frameCount > MAX_FRAME_COUNT) {
    throw new Error(`"${name}" has ${frameCount} frames, and the limit is ${MAX_FRAME_COUNT}.`);
  }
  const lengths = Array.from(array.sequenceLengths ?? [frameCount]);
  for (const [index, length] of lengths.entries()) validateCount(`sequenceLengths[${index}]`, length, frameCount);
  const lengthSum = lengths.reduce((sum, length) => sum + length, 0);
  if (lengthSum !== frameCount) {
    throw new Error(`"sequenceLengths" sum to ${lengthSum}, but "${name}" has ${frameCount} frames.`);
  }
  const labels = Array.from(array.labels ?? [], String);
  if (array.labels && labels.length !== frameCount) {
    throw new Error(`There are ${labels.length} "labels", but "${name}" has ${frameCount} frames.`);
  }
  const { data } = await runOperation("cropToSquares", { images, side: PICTURE_SIDE });
  const frames = splitFrames(data as Uint8Array);
  return lengths.map((length, index) => ({
    name: `Clip ${index + 1}`,
    frames: frames.splice(0, length),
    labels: labels.splice(0, length),
  }));
}
