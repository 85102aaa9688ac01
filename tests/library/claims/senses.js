import assert from "node:assert/strict";
import { assertInRange, expectFinalMetrics, getReferenceMetric, getView } from "./assertions.js";

export default {
  "layers=0": expectFinalMetrics({ score: [0, 0.1] }),
  "preset=crosstalk": expectFinalMetrics({ agreement: [0.98, 1], score: [0, 0.1] }),
  "preset=digits": (snapshot) => {
    assertInRange(snapshot.metrics.score, 0.89, 0.93);
    assertInRange(getReferenceMetric(snapshot, "Linear CCA"), 0.74, 0.78);
  },
  "preset=clip": async (snapshot, run) => {
    expectFinalMetrics({ recallAt1: [0.33, 0.44], recallAt10: [0.82, 0.9] })(snapshot);
    assertInRange(getReferenceMetric(snapshot, "Linear CCA"), 0.58, 0.7);
    assert.equal(getReferenceMetric(snapshot, "Chance"), 10 / 1250);
    const sameDigitFlags = [];
    for (let example = 1; example <= 12; example++) {
      await run.setTest({ example });
      const shown = await run.snapshot();
      const { label } = getView(shown, "examples").tiles[example - 1].board;
      const wrongMatches = getView(shown, "matches").tiles.filter(({ chosen }) => !chosen);
      sameDigitFlags.push(...wrongMatches.map(({ board }) => board.label === label));
    }
    assertInRange(sameDigitFlags.filter(Boolean).length / sameDigitFlags.length, 0.5, 1);
  },
  "preset=digits&coherent=false": expectFinalMetrics({
    trainingScore: [0.3, 1],
    score: [0, 0.06],
    shuffled: [0, 0.06],
  }),
  "preset=headDirection&column=heading": expectFinalMetrics({ decodingLinear: [0.8, 1], decodingNeighbours: [0.9, 1] }),
  "preset=headDirection&column=heading&coherent=false": ({ metrics, notice }) => {
    assertInRange(metrics.decodingNeighbours, -1, 0.8);
    assert.match(notice, /No slow feature was found/);
  },
};
