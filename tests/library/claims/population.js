import { expectFinalMetrics } from "./assertions.js";

export default {
  "preset=printed": expectFinalMetrics({ unitsInUse: [0.99, 1.1], score: [-0.01, 0.3], withinUnits: [1.5, 9] }),
  "outputs=2": expectFinalMetrics({ unitsInUse: [1.9, 2.01], score: [0.84, 0.9] }),
  "preset=noWarmUp": expectFinalMetrics({ unitsInUse: [4.5, 5.01], score: [0.9, 0.985] }),
  "preset=oneEye": expectFinalMetrics({ entropy: [1.5, 1.61], agreement: [-0.1, 0.1], score: [0, 0.1] }),
};
