import { assertInRange, expectFinalMetrics, getReferenceMetric } from "./assertions.js";

export default {
  "preset=overlap": expectFinalMetrics({ objective: [1.8, 9], score: [0, 0.15] }),
  "preset=oneEye": expectFinalMetrics({ objective: [-0.1, 0.1], score: [0, 0.15] }),
  "anticorrelated=true": (snapshot) => assertInRange(getReferenceMetric(snapshot, "On the test dots"), -0.7, -0.1),
  "testDensity=0.05": (snapshot) => assertInRange(getReferenceMetric(snapshot, "On the test dots"), 0.3, 0.85),
  "layers=0": expectFinalMetrics({ score: [0, 0.15] }),
  "preset=overfit": ({ metrics }) => assertInRange(metrics.trainingObjective - metrics.objective, 1, 9),
};
