// Helpers for claims. A claim is a function of a trained run's snapshot and the run, and throws if it does not hold.
import assert from "node:assert/strict";

/** Asserts `min < value < max`. */
export const assertInRange = (value, min, max) =>
  assert.ok(value > min && value < max, `expected a value between ${min} and ${max}, got ${value}`);

/** Returns the claim that each metric in `ranges` ends strictly inside its `[min, max]`. */
export const expectFinalMetrics =
  (ranges) =>
  ({ metrics }) => {
    for (const [key, range] of Object.entries(ranges)) assertInRange(metrics[key], ...range);
  };

/** Marks a claim that the lesson makes for most seeds only: it may fail for a fraction `maxFailureRate` of them. */
export const allowFailures = (maxFailureRate, claim) => Object.assign(claim, { maxFailureRate });

/** Marks a claim that depends on the seed, and is cheap enough to check on ten seeds in every test run. */
export const requireTenSeeds = (claim) => Object.assign(claim, { minSeedCount: 10 });

/** Returns the value that the page shows beside the score under `label`. */
export const getReferenceMetric = ({ readouts }, label) => readouts.find((metric) => metric.label === label).value;

export const getView = ({ panels }, panelId) => panels.find(({ id }) => id === panelId).view;

/** Returns the label of the tallest bar in the panel "answer". */
export function getPredictedLabel(snapshot) {
  const { x, series } = getView(snapshot, "answer");
  return x.categories[series[0].y.indexOf(Math.max(...series[0].y))];
}

/** Returns the cluster map of an `images` snapshot, as plain arrays. */
export function readImageMap(snapshot) {
  const { projections, variables, pointNumbers, neighbours, query } = getView(snapshot, "embedding");
  const [clusters, classes] = variables.map(({ values }) => [...values]);
  const count = neighbours.length / pointNumbers.length;
  return {
    positions: [...projections[0].positions],
    imageNumbers: [...pointNumbers],
    neighbours: clusters.map((_, point) => [...neighbours.subarray(point * count, (point + 1) * count)]),
    clusters,
    classes,
    query,
  };
}
