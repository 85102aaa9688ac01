// Seeded pairs of views, for the tests of the model API.
import { generateRows } from "./tables.js";

/** A config that fits in a fraction of a second. */
export const QUICK_CONFIG = { outputSize: 2, layers: [16], steps: 150, batchSize: 64 };

/** Returns `[a, b]`, with 3 and 2 columns. They share one latent variable, of which `b` has only the square. */
export function generateViews(seed, rowCount) {
  const rows = generateRows(seed, rowCount, (sampleNormal) => {
    const latent = sampleNormal();
    const addNoise = (value) => Math.round(64 * (value + 0.05 * sampleNormal())) / 64;
    return [[latent, -2 * latent, sampleNormal()].map(addNoise), [latent ** 2, sampleNormal()].map(addNoise)];
  });
  return [0, 1].map((view) => rows.map((row) => row[view]));
}

/** Converts a list of rows to `{ data, shape }`. */
export const toShapedArray = (rows, ArrayType = Float64Array) => ({
  data: ArrayType.from(rows.flat()),
  shape: [rows.length, rows[0].length],
});
