// The types of the arguments from which a run is created.
import type { ImageCollection, Value } from "./wasm/bindings/core.js";

/** Values by parameter name. Text is parsed as the parameter's kind, and `undefined` selects the default. */
export type RequestedValues = Record<string, Value | readonly string[] | undefined>;

/** An 8-bit image whose `data` is `[height, width, channel]`: grey, RGB or RGBA. */
export interface InputImage {
  width: number;
  height: number;
  data: ArrayLike<number>;
}

/** A typed array of any kind, or a plain array of numbers. */
export type NumberList = ArrayLike<number> | ArrayLike<bigint>;

/** The frames of a video, in order. */
export interface FrameArray {
  /** Row-major: bytes, or numbers from 0 to 1. */
  data: NumberList;
  /** `[frame, height, width, channel]` with 1, 3 or 4 channels, or `[frame, height, width]`. */
  shape: readonly number[];
  /** The number of frames in each clip. By default there is one clip. */
  sequenceLengths?: ArrayLike<number>;
  /** The object in each frame, for scoring only. */
  labels?: ArrayLike<string | number>;
}

/** The contents of one input: text, an image, or a collection of square images. */
export type InputData = string | InputImage | ImageCollection;

/**
 * The user's data by input name. An experiment lists its inputs in `slots`. Text may be given as its UTF-8 bytes. An
 * `undefined` value is rejected.
 */
export type InputDataByName = Record<string, InputData | FrameArray | Uint8Array | undefined>;
