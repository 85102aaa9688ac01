import { assertInRange, getView, readImageMap } from "./assertions.js";

/** Returns the claim that the score exceeds that of raw pixels by between `min` and `max`. */
const expectMargin =
  (min, max) =>
  ({ metrics }) =>
    assertInRange(metrics.score - metrics.pixels, min, max);

/** Returns the fraction of the neighbours of the images of `digit` that are images of `otherDigit`. */
function computeNeighbourFraction(snapshot, digit, otherDigit) {
  const { classes, neighbours } = readImageMap(snapshot);
  const points = neighbours.filter((_, point) => classes[point] === digit).flat();
  return points.filter((point) => classes[point] === otherDigit).length / points.length;
}

/** Returns the base-10 logarithm of the largest eigenvalue. */
const getLargestEigenvalue = (snapshot) => getView(snapshot, "spectrum").series[0].y[0];

export default {
  "preset=patches&steps=150": expectMargin(-0.5, 0),
  "steps=150": (snapshot) => {
    expectMargin(0.15, 0.6)(snapshot);
    assertInRange(computeNeighbourFraction(snapshot, 6, 9), -1, 0.02);
    assertInRange(getLargestEigenvalue(snapshot), -0.5, 2);
  },
  "preset=noAugmentation&steps=150": (snapshot) => {
    expectMargin(-0.5, 0)(snapshot);
    assertInRange(snapshot.metrics.objective, 15, 30);
  },
  "preset=anyRotation&steps=300": (snapshot) => assertInRange(computeNeighbourFraction(snapshot, 6, 9), 0.1, 0.6),
  "preset=agreement&steps=150": (snapshot) => assertInRange(getLargestEigenvalue(snapshot), -11, -1.5),
};
