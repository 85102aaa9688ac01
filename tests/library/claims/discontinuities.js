import { assertInRange, expectFinalMetrics, getPredictedLabel, getView } from "./assertions.js";

export default {
  "breakAt=3.5": (snapshot) => {
    const { x, series } = getView(snapshot, "weights");
    const [farLeftWeight, leftWeight, rightWeight, farRightWeight] = series.map(
      ({ y }) => y[x.categories.indexOf(getPredictedLabel(snapshot))],
    );
    assertInRange(farLeftWeight + leftWeight, 0.8, 1.2);
    assertInRange(rightWeight + farRightWeight, -0.2, 0.2);
  },
  "preset=oneExpert": expectFinalMetrics({ score: [-0.05, 0.03] }),
  "preset=outliers": expectFinalMetrics({
    score: [-0.1, 0.03],
    breaksRejected: [0.9, 1.001],
    unbrokenRejected: [-0.001, 0.1],
  }),
  "preset=competing": expectFinalMetrics({ score: [0.68, 1], breaksPlaced: [0.55, 0.93] }),
  "preset=oneEye": expectFinalMetrics({ objective: [0.7, 1.15], score: [-0.03, 0.03] }),
};
