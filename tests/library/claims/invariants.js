import { assertInRange, expectFinalMetrics, getView, requireTenSeeds } from "./assertions.js";

const computeSum = (values) => values.reduce((total, value) => total + value, 0);

/** Returns a claim on a single filter: the range of its variance ratio, and its left / right ratio of summed weights. */
const expectFilter = (varianceRatio, weightRatio) => (snapshot) => {
  expectFinalMetrics({ varianceRatio })(snapshot);
  const { values } = getView(snapshot, "network").layers[0].units[0].field;
  assertInRange(computeSum(values.slice(0, 10)) / computeSum(values.slice(10)), weightRatio - 0.2, weightRatio + 0.2);
};

export default {
  "disparity=0.5": requireTenSeeds((snapshot) => {
    const { series } = getView(snapshot, "tuning");
    const getMaxResponsibility = (disparity) =>
      Math.max(...series.map(({ x, y }) => y[x.findIndex((position) => position > disparity - 0.01)]));
    assertInRange(getMaxResponsibility(0.5), 0.25, 0.6);
    for (const disparity of [0, 1]) assertInRange(getMaxResponsibility(disparity), 0.7, 0.95);
  }),
  "preset=invariant": expectFilter([0, 0.1], -1),
  "preset=principal": expectFilter([3, 9], 1),
  "filters=2": expectFinalMetrics({ score: [0.5, 0.68] }),
  "preset=blurred": expectFinalMetrics({ objective: [7, 12], score: [0.3, 0.45] }),
};
