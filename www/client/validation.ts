// Validates the arguments of the public API. Nothing that a caller passes may be ignored or misread.
import { decodeText } from "./decodeText.ts";
import type { FrameArray, InputData, InputDataByName, InputImage, RequestedValues } from "./inputs.ts";

/** The limit on what one call passes in: user data, a saved run, or the inputs of `predict`. */
const MAX_ARGUMENT_MEGABYTES = 512;
/** The size of a number in an array. */
const BYTES_PER_NUMBER = 8;
/** Approximately, the size of an empty array. */
const BYTES_PER_ARRAY = 32;

/** Returns a class name, such as "Promise" or "Null". Unlike `instanceof`, it is the same in every realm. */
export const getTypeName = (value: unknown) => Object.prototype.toString.call(value).slice(8, -1);

export function validateObject(name: string, value: unknown): void {
  const typeName = getTypeName(value);
  if (typeName === "Object") return;
  const advice = typeName === "Promise" ? " Await it first." : "";
  throw new Error(`"${name}" must be a plain object, not ${typeName}.${advice}`);
}

function validateByteCount(name: string, byteCount: number): void {
  if (byteCount <= MAX_ARGUMENT_MEGABYTES * 1e6) return;
  throw new Error(`"${name}" is over the limit of ${MAX_ARGUMENT_MEGABYTES} MB for one call.`);
}

export function validateCount(name: string, count: number, maxCount: number): void {
  if (!Number.isInteger(count) || count < 0 || count > maxCount) {
    throw new Error(`"${name}" must be an integer from 0 to ${maxCount}, not ${count}.`);
  }
}

/** Validates the types of `lengths`, and copies them. The core checks that they add up to the number of time steps. */
export function copySequenceLengths(lengths: ArrayLike<number> | undefined): number[] {
  if (lengths === undefined) return [];
  if (!Array.isArray(lengths) && !(ArrayBuffer.isView(lengths) && "length" in lengths)) {
    throw new Error(`"sequenceLengths" must be a list of integers, not ${getTypeName(lengths)}.`);
  }
  if (lengths.length === 0) throw new Error('"sequenceLengths" is empty. Leave it out for one sequence.');
  return Array.from(lengths as ArrayLike<unknown>, (item, index) => {
    const length = typeof item === "bigint" ? Number(item) : item;
    if (typeof length === "number" && Number.isInteger(length) && length > 0 && length < 2 ** 31) return length;
    const actual = typeof length === "number" ? length : getTypeName(length);
    throw new Error(`"sequenceLengths[${index}]" must be a positive integer below 2^31, not ${actual}.`);
  });
}

/** Throws unless `options` is an object whose keys are all in `knownNames`. */
export function validateOptions<Options extends object>(options: Options, knownNames: (keyof Options)[]): void {
  validateObject("options", options);
  const unknownName = Object.keys(options).find((name) => !knownNames.includes(name as keyof Options));
  if (unknownName === undefined) return;
  throw new Error(`There is no option "${unknownName.slice(0, 40)}". The options are: ${knownNames.join(", ")}.`);
}

/** Copies parameter values into a plain object. */
export function toValueRecord(values: RequestedValues | URLSearchParams): RequestedValues {
  if (["URLSearchParams", "Map"].includes(getTypeName(values))) return Object.fromEntries(values as URLSearchParams);
  validateObject("values", values);
  return { ...(values as RequestedValues) };
}

/** An image that also has a `shape` is not one. */
export const isFrameArray = (input: unknown): input is FrameArray =>
  "shape" in Object(input) && !("width" in Object(input));

/** Returns a copy of `data` with text as strings and pixels as `Uint8Array`s. The core validates names and sizes. */
export function toInputDataRecord(data: InputDataByName): Record<string, InputData> {
  validateObject("data", data);
  let byteCount = 0;
  const entries = Object.entries(data).map(([name, given]) => {
    const input =
      getTypeName(given) === "Uint8Array" ? decodeTextInput(name, given as Uint8Array) : (given as InputData);
    if (typeof input !== "string" && (typeof input?.data !== "object" || input.data === null)) {
      throw new Error(`"${name}" must be text or an image, as { width, height, data }, not ${getTypeName(input)}.`);
    }
    byteCount += (typeof input === "string" ? input : input.data).length ?? 0;
    validateByteCount("data", byteCount);
    if (typeof input === "string") return [name, input];
    return [name, "names" in input ? { ...input, data: toBytes(name, input.data) } : toByteImage(name, input)];
  });
  return Object.fromEntries(entries);
}

function decodeTextInput(name: string, bytes: Uint8Array): string {
  validateByteCount("data", bytes.length);
  try {
    return decodeText(bytes);
  } catch (cause) {
    throw new Error(`The bytes of "${name}" are not UTF-8 text. Pass an image file through decodeImage.`, { cause });
  }
}

function toByteImage(name: string, { width, height, data }: InputImage): InputData {
  if (![width, height].every(Number.isInteger)) {
    throw new Error(`The width and height of "${name}" must be integers, not ${width} and ${height}.`);
  }
  return { width, height, data: toBytes(name, data) };
}

function toBytes(name: string, data: ArrayLike<number>): Uint8Array {
  if (getTypeName(data) === "Uint8Array") return data as Uint8Array;
  if (getTypeName(data) === "Uint8ClampedArray") return new Uint8Array(data);
  // A conversion to bytes truncates fractions and wraps other values, without any error.
  for (let index = 0; index < data.length; index++) {
    if (Number.isInteger(data[index]) && data[index] >= 0 && data[index] <= 255) continue;
    throw new Error(`Pixel ${index} of "${name}" must be an integer from 0 to 255, not ${data[index]}.`);
  }
  return new Uint8Array(data);
}

/** Copies the contents of a file, so that the caller may reuse its buffer. `description` begins an error message. */
export function copyFileBytes(description: string, bytes: Uint8Array | ArrayBuffer): Uint8Array {
  if (typeof bytes?.byteLength !== "number") {
    throw new Error(`${description} must be a Uint8Array or an ArrayBuffer, not ${getTypeName(bytes)}.`);
  }
  validateByteCount("bytes", bytes.byteLength);
  // The constructor copies a typed array, but shares an ArrayBuffer.
  return ArrayBuffer.isView(bytes) ? new Uint8Array(bytes) : new Uint8Array(bytes).slice();
}

/** Splits the row-major `data` along the first axis of `shape`, into nested arrays. */
export function splitRows({ data, shape }: { data: ArrayLike<number>; shape: readonly number[] }): unknown[] {
  if (!data?.length || shape.reduce((count, length) => count * length, 1) !== data.length) {
    throw new Error(`"inputs" has shape [${shape.join(", ")}], but its data has ${data?.length ?? "no"} values.`);
  }
  validateByteCount("inputs", BYTES_PER_NUMBER * data.length);
  let offset = 0;
  const readAxis = (axis: number): unknown[] =>
    Array.from({ length: shape[axis] }, () => (axis + 1 < shape.length ? readAxis(axis + 1) : Number(data[offset++])));
  return readAxis(0);
}

/** Throws if `inputs`, a list of rows or of sequences of rows, is too large. The core validates its shape and values. */
export function validateBatchSize(inputs: unknown): void {
  const MAX_DEPTH = 3;
  let byteCount = 0;
  function countBytes(list: unknown, depth: number): void {
    byteCount += BYTES_PER_ARRAY + BYTES_PER_NUMBER * ((list as ArrayLike<unknown> | undefined)?.length ?? 0);
    validateByteCount("inputs", byteCount);
    if (depth === MAX_DEPTH || !Array.isArray(list) || typeof list[0] !== "object") return;
    for (const item of list) countBytes(item, depth + 1);
  }
  countBytes(inputs, 1);
}
