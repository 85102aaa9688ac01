import { assertInRange, expectFinalMetrics, getReferenceMetric, getView } from "./assertions.js";

const expectPaintingScore = (min, max) => (snapshot) =>
  assertInRange(getReferenceMetric(snapshot, "On your painting"), min, max);

export default {
  "word=I+%E2%99%A5+DOTS": expectPaintingScore(0.93, 1),
  "word=CORRESPONDENCE": expectPaintingScore(0.5, 0.92),
  "testDensity=0.01": (snapshot) => {
    expectPaintingScore(0, 0.7)(snapshot);
    const sortedPixels = getView(snapshot, "map").pixels.toSorted();
    const [lower, upper] = [0.3, 0.7].map((quantile) => sortedPixels[Math.floor(quantile * sortedPixels.length)]);
    assertInRange(lower, 80, 175);
    assertInRange(upper - lower, -1, 25);
  },
  "preset=settling": ({ metrics }) => {
    assertInRange(metrics.settledCorrelation, metrics.blurCorrelation + 0.03, 1);
    assertInRange(metrics.settledCorrelation - metrics.weightedBlurCorrelation, -0.02, 0.02);
    assertInRange(metrics.settledEdgeAuc, 0.85, 1);
  },
  "preset=settling&word=": ({ metrics }) =>
    assertInRange(metrics.settledCorrelation, metrics.blurCorrelation, metrics.weightedBlurCorrelation),
  "preset=linear": expectFinalMetrics({ objective: [-0.1, 0.1], score: [0, 0.1] }),
  "preset=oneEye": expectFinalMetrics({ objective: [-0.1, 0.1], score: [0, 0.1] }),
};
