// The clips of a video. They are stored as one collection of images, in which each frame has the name of its clip.
import { PICTURE_SIDE } from "./pictureFiles.ts";
import type { ImageCollection } from "./wasm/bindings/core.js";

/** The rate at which the page samples a camera or a file, in frames per second. */
export const FRAME_RATE = 10;
/** The limit on all clips together. The core has the same. */
export const MAX_FRAME_COUNT = 18_000;
export const CHANNEL_COUNT = 3;
export const FRAME_BYTE_COUNT = PICTURE_SIDE ** 2 * CHANNEL_COUNT;

export interface Clip {
  name: string;
  /** Each is `[PICTURE_SIDE, PICTURE_SIDE, CHANNEL_COUNT]`. */
  frames: Uint8Array[];
  /** One for each frame. */
  labels?: string[];
}

/** Returns the frames of `data[frame, row, column, channel]`, which share its buffer. */
export const splitFrames = (data: Uint8Array) =>
  Array.from({ length: data.length / FRAME_BYTE_COUNT }, (_, index) =>
    data.subarray(index * FRAME_BYTE_COUNT, (index + 1) * FRAME_BYTE_COUNT),
  );

/** The inverse of `joinClips`. */
export function splitClips({ data, names, labels = [] }: ImageCollection): Clip[] {
  const frames = splitFrames(data);
  const starts = [...names.keys()].filter((index) => names[index] !== names[index - 1]);
  return starts.map((start, clipIndex) => {
    const end = starts[clipIndex + 1];
    return { name: names[start], frames: frames.slice(start, end), labels: labels.slice(start, end) };
  });
}

/** Copies `clips` into one collection. Repeated names are numbered, and labels are kept if every clip has them. */
export function joinClips(clips: Clip[]): ImageCollection {
  const usedNames = new Set<string>();
  const names = clips.flatMap(({ name, frames }) => {
    let uniqueName = name;
    for (let number = 2; usedNames.has(uniqueName); number++) uniqueName = `${name} (${number})`;
    usedNames.add(uniqueName);
    return frames.map(() => uniqueName);
  });
  const data = new Uint8Array(names.length * FRAME_BYTE_COUNT);
  for (const [index, frame] of clips.flatMap(({ frames }) => frames).entries())
    data.set(frame, index * FRAME_BYTE_COUNT);
  const labels = clips.flatMap((clip) => clip.labels ?? []);
  return {
    side: PICTURE_SIDE,
    channelCount: CHANNEL_COUNT,
    data,
    names,
    labels: labels.length === names.length ? labels : [],
  };
}
