import { assertInRange } from "./assertions.js";

/** Returns the claim that the score exceeds the nearest-neighbour baseline by between `min` and `max`. */
const expectMargin =
  (min, max) =>
  ({ metrics }) =>
    assertInRange(metrics.score - metrics.nearestNeighbour, min, max);

export default {
  "preset=fewLabels": expectMargin(0, 0.08),
  "preset=drifting": expectMargin(0.05, 0.2),
  "preset=shuffled": expectMargin(-0.6, -0.05),
};
