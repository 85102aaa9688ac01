import { allowFailures, assertInRange, expectFinalMetrics } from "./assertions.js";

/** Returns the claim that the score exceeds each of the metrics `baselineKeys` by between `min` and `max`. */
const expectMargins =
  (baselineKeys, min, max) =>
  ({ metrics }) => {
    for (const key of baselineKeys) assertInRange(metrics.score - metrics[key], min, max);
  };

export default {
  "steps=300": expectMargins(["augmentationAlone", "pixels", "slowFeatures", "traceRule"], 0.3, 1),
  "preset=shuffled&steps=150": expectMargins(["pixels"], -1, 0),
  "preset=longLag&steps=150": expectMargins(["pixels"], -1, 0),
  "cuts=false&steps=300&baseline=false": allowFailures(0.3, expectFinalMetrics({ score: [0.15, 0.85] })),
};
