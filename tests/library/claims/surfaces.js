import { allowFailures, assertInRange, expectFinalMetrics, getReferenceMetric } from "./assertions.js";

const getRangeAround = (publishedWeight) => [publishedWeight - 0.05, publishedWeight + 0.05];

export default {
  "preset=paper": expectFinalMetrics({
    weightFarLeft: getRangeAround(-0.147),
    weightLeft: getRangeAround(0.675),
    weightRight: getRangeAround(0.656),
    weightFarRight: getRangeAround(-0.131),
    localScore: [0.85, 0.96],
  }),
  "preset=gentle": ({ metrics }) => {
    for (const name of ["weightFarLeft", "weightFarRight"]) assertInRange(metrics[name], 0.1, 0.4);
    assertInRange(metrics.score, metrics.localScore, 1);
  },
  "testSpacing=1.5": (snapshot) => assertInRange(getReferenceMetric(snapshot, "On the test surfaces"), 0.3, 0.85),
  "depthFirst=false": allowFailures(0.4, expectFinalMetrics({ score: [0.95, 1] })),
  "preset=rough": expectFinalMetrics({ objective: [-0.1, 0.25], score: [0, 0.35] }),
};
