// Converts the arrays that callers pass to the model API into the form that the core takes.
import type { NumberList } from "./inputs.ts";
import { getTypeName } from "./validation.ts";
import type { CoreArray } from "./wasm/bindings/core.js";

/** Nested arrays of equal lengths, such as a list of rows. */
export type NestedArray = NumberList | readonly NestedArray[];
/** `data` in row-major order with its `shape`, or nested arrays. A 1-D array is one column. */
export type InputArray = { data: NumberList; shape: readonly number[] } | NestedArray;

/** The limit on one array, once converted. Wasm memory must hold it beside a scaled copy. */
const MAX_ARRAY_MEGABYTES = 1000;
const MAX_AXIS_COUNT = 4;
const MAX_AXIS_LENGTH = 2 ** 31 - 1;
const BYTE_TYPE_NAMES = ["Uint8Array", "Uint8ClampedArray"];
/** The types whose every value is exact as a 32-bit float. */
const FLOAT32_TYPE_NAMES = ["Int8Array", "Int16Array", "Uint16Array", "Float16Array", "Float32Array"];

const isTypedArray = (value: unknown) => ArrayBuffer.isView(value) && "length" in value;
const isList = (value: unknown): value is ArrayLike<unknown> => Array.isArray(value) || isTypedArray(value);
const countElements = (shape: readonly number[]) => shape.reduce((count, length) => count * length, 1);

export const formatShape = (shape: readonly unknown[]) => `[${shape.map(String).join(", ")}]`;

/** Copies `array`, so that the caller may change or reuse it at once. Error messages refer to it as `name`. */
export function copyArray(name: string, array: InputArray): CoreArray {
  const { data, shape } = isList(array) ? copyNestedArray(name, array) : copyShapedArray(name, array);
  return { data, shape: shape.length === 1 ? [shape[0], 1] : shape };
}

function copyShapedArray(name: string, array: unknown): CoreArray {
  const { data, shape } = (array ?? {}) as { data?: unknown; shape?: unknown };
  if (data === undefined) {
    throw new Error(`"${name}" must be { data, shape } or nested arrays of numbers, not ${getTypeName(array)}.`);
  }
  if (!isList(data)) throw new Error(`"${name}.data" must be a typed array, not ${getTypeName(data)}.`);
  const lengths = isList(shape) ? Array.from(shape) : [];
  const isValidLength = (length: unknown): length is number =>
    typeof length === "number" && Number.isInteger(length) && length >= 0 && length <= MAX_AXIS_LENGTH;
  if (lengths.length === 0 || lengths.length > MAX_AXIS_COUNT || !lengths.every(isValidLength)) {
    const actual = isList(shape) ? formatShape(lengths.slice(0, 8)) : getTypeName(shape);
    throw new Error(`"${name}.shape" must list 1 to ${MAX_AXIS_COUNT} non-negative integers, not ${actual}.`);
  }
  if (countElements(lengths) !== data.length) {
    throw new Error(
      `"${name}" has shape ${formatShape(lengths)}, which takes ${countElements(lengths)} values, ` +
        `but its data has ${data.length}.`,
    );
  }
  return { data: copyElements(`${name}.data`, data, [data.length]), shape: lengths };
}

/** Infers the shape from the first element on each axis. */
function copyNestedArray(name: string, array: ArrayLike<unknown>): CoreArray {
  const shape: number[] = [];
  for (let item: unknown = array; isList(item); item = item[0]) {
    if (shape.push(item.length) > MAX_AXIS_COUNT) throw new Error(`"${name}" has more than ${MAX_AXIS_COUNT} axes.`);
  }
  return { data: copyElements(name, array, shape), shape };
}

/** Returns the narrowest of the core's array types that is exact for the elements of `array`. */
function selectArrayType(array: ArrayLike<unknown>) {
  if (BYTE_TYPE_NAMES.includes(getTypeName(array))) return Uint8Array;
  return FLOAT32_TYPE_NAMES.includes(getTypeName(array)) ? Float32Array : Float64Array;
}

/** Flattens `array`, and throws unless it has exactly `shape` and holds only numbers. */
function copyElements(name: string, array: ArrayLike<unknown>, shape: number[]): CoreArray["data"] {
  const ArrayType = selectArrayType(array);
  if (countElements(shape) * ArrayType.BYTES_PER_ELEMENT > MAX_ARRAY_MEGABYTES * 1e6) {
    throw new Error(`"${name}" has shape ${formatShape(shape)}, which is over the limit of ${MAX_ARRAY_MEGABYTES} MB.`);
  }
  const elements = new ArrayType(countElements(shape));
  const indices = shape.map(() => 0);
  let offset = 0;

  function createError(depth: number, expected: string, actual: string | number): Error {
    const path =
      name +
      indices
        .slice(0, depth)
        .map((index) => `[${index}]`)
        .join("");
    return new Error(`"${path}" must be ${expected}, not ${actual}.`);
  }

  function copyList(list: unknown, depth: number): void {
    if (!isList(list) || list.length !== shape[depth]) {
      const expected = `an array of length ${shape[depth]}, to match the shape ${formatShape(shape)}`;
      throw createError(depth, expected, isList(list) ? `one of length ${list.length}` : getTypeName(list));
    }
    const isLastAxis = depth === shape.length - 1;
    if (isLastAxis && isTypedArray(list) && typeof list[0] === "number") {
      elements.set(list as ArrayLike<number>, offset);
      offset += list.length;
      return;
    }
    for (let index = 0; index < list.length; index++) {
      const item = list[index];
      indices[depth] = index;
      if (!isLastAxis) copyList(item, depth + 1);
      else if (typeof item === "number" || typeof item === "bigint") elements[offset++] = Number(item);
      else throw createError(depth + 1, "a number", getTypeName(item));
    }
  }

  copyList(array, 0);
  return elements;
}
