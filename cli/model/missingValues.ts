// Finds and removes the examples that have a missing value.
import type { CoreArray } from "../../www/client/index.ts";

const countExampleValues = ({ shape }: CoreArray) => shape.slice(1).reduce((count, length) => count * length, 1);

/** Returns the indices of the examples that are finite in all of `arrays`, which have equally many. */
export function findCompleteExamples(arrays: CoreArray[]): number[] {
  const isComplete = new Uint8Array(arrays[0].shape[0]).fill(1);
  for (const array of arrays) {
    const { data } = array;
    const valueCount = countExampleValues(array);
    for (let index = 0; index < data.length; index++) {
      if (!Number.isFinite(data[index])) isComplete[Math.floor(index / valueCount)] = 0;
    }
  }
  return [...isComplete.keys()].filter((index) => isComplete[index]);
}

/** Returns the examples of `array` at `indices`, which are increasing. */
export function selectExamples(array: CoreArray, indices: number[]): CoreArray {
  if (indices.length === array.shape[0]) return array;
  const valueCount = countExampleValues(array);
  const data = array.data.slice(0, indices.length * valueCount);
  for (const [outputIndex, index] of indices.entries()) {
    data.set(array.data.subarray(index * valueCount, (index + 1) * valueCount), outputIndex * valueCount);
  }
  return { data, shape: [indices.length, ...array.shape.slice(1)] };
}

/** Returns `matrix` with NaN for each value that is among the `missingCodes` of its column. */
export function maskMissingCodes(matrix: CoreArray, missingCodes: number[][]): CoreArray {
  if (missingCodes.length !== matrix.shape[1] || missingCodes.flat().length === 0) return matrix;
  const data = Float64Array.from(matrix.data);
  for (let index = 0; index < data.length; index++) {
    if (missingCodes[index % missingCodes.length].includes(data[index])) data[index] = Number.NaN;
  }
  return { data, shape: matrix.shape };
}
