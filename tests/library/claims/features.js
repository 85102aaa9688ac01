import { assertInRange, expectFinalMetrics } from "./assertions.js";

export default {
  "preset=separate": ({ metrics, terms }) => {
    assertInRange(Math.abs(terms.outputCorrelation), 0.95, 1);
    assertInRange(metrics.score, 0, 0.5);
  },
  "outputs=3": expectFinalMetrics({ objective: [2.3, 3.9], score: [0.85, 0.935] }),
  "preset=overlap": expectFinalMetrics({ objective: [2, 9], score: [0, 0.1] }),
  "layers=0": expectFinalMetrics({ largestCorrelation: [0, 0.15] }),
};
