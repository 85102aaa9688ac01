import assert from "node:assert/strict";
import { allowFailures, expectFinalMetrics, getPredictedLabel, requireTenSeeds } from "./assertions.js";

export default {
  "phase=0.4": (snapshot) => assert.match(getPredictedLabel(snapshot), /2 cyc/),
  "frequency=2.5": (snapshot) => assert.match(getPredictedLabel(snapshot), /[23] cyc/),
  "preset=sharedPhase": requireTenSeeds(
    allowFailures(0.4, expectFinalMetrics({ objective: [0.8, 1.1], score: [0.3, 0.95] })),
  ),
  "values=2": expectFinalMetrics({ score: [0.6, 0.72] }),
  "layers=0": expectFinalMetrics({ score: [0.4, 0.65] }),
};
