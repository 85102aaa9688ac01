import { assertInRange, expectFinalMetrics, getReferenceMetric } from "./assertions.js";

export default {
  "preset=oneLabel": expectFinalMetrics({ score: [0.9, 1.01], nearestNeighbour: [0, 0.06], labelsUsed: [47, 49] }),
  "preset=shuffled": expectFinalMetrics({ score: [0.04, 0.15] }),
  "preset=completion": (snapshot) => assertInRange(getReferenceMetric(snapshot, "Inpainting (F1)"), 0.95, 1.01),
  "preset=paper": ({ terms }) => {
    assertInRange(terms.with2750, 0.6, 0.78);
    assertInRange(terms.with2750 - terms.with500, 0.15, 0.5);
  },
};
