import { assertInRange, expectFinalMetrics } from "./assertions.js";

export default {
  "preset=firstOrder": expectFinalMetrics({ score: [0.25, 0.35] }),
  "preset=noReentry": ({ metrics, terms }) => {
    assertInRange(terms.pairs, 79, 85);
    assertInRange(metrics.score, 0.2, 0.55);
  },
  "preset=noOverlap": expectFinalMetrics({ score: [0.49, 0.51] }),
  "preset=bar": expectFinalMetrics({ score: [0.999, 1.001] }),
  "preset=noOverlap&classes=64": expectFinalMetrics({ score: [0.65, 0.95] }),
};
