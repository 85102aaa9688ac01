import { expectFinalMetrics } from "./assertions.js";

const HIGH_SCORE = [0.85, 1];
const LOW_SCORE = [0, 0.4];
const COLLAPSED_SPREAD = [0, 0.005];

const createScoreRanges = (range) => ({
  imaxScore: range,
  vicregScore: range,
  barlowScore: range,
  infoNceScore: range,
});

export default {
  "preset=unguarded": expectFinalMetrics({
    score: HIGH_SCORE,
    vicregSpread: COLLAPSED_SPREAD,
    infoNceScore: LOW_SCORE,
  }),
  "preset=two": expectFinalMetrics({ ...createScoreRanges(HIGH_SCORE), agreementSpread: COLLAPSED_SPREAD }),
  "preset=published": expectFinalMetrics({
    ...createScoreRanges(HIGH_SCORE),
    vicregScore: LOW_SCORE,
    barlowScore: [0, 0.85],
    vicregSpread: [0.5, 2],
  }),
  "preset=overlap": expectFinalMetrics({ ...createScoreRanges(LOW_SCORE), objective: [1.5, 9] }),
};
