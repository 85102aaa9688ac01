import assert from "node:assert/strict";
import { assertInRange, expectFinalMetrics, getView } from "./assertions.js";

/** Returns the fraction of pixels that the error map marks in the region `x` by `y`. */
function computeErrorRate(snapshot, { x: [left, right], y: [top, bottom] }) {
  const { pixels, width } = getView(snapshot, "error");
  const rows = Array.from({ length: bottom - top }, (_, y) => pixels.subarray((top + y) * width).subarray(left, right));
  return rows.flatMap((row) => [...row]).filter(Boolean).length / ((right - left) * (bottom - top));
}

// Regions of the motorcycle image, in pixels.
const FLOOR = { x: [100, 700], y: [460, 500] };
const ENGINE = { x: [330, 450], y: [250, 350] };
const SHELVES = { x: [560, 700], y: [20, 110] };

export default {
  "preset=brightness": expectFinalMetrics({
    objective: [1.2, 9],
    brightnessCorrelation: [0.5, 1],
    shiftCorrelation: [0, 0.15],
    score: [0, 0.25],
  }),
  "preset=fineOnly": (snapshot) => {
    assertInRange(snapshot.metrics.score, 0.62, 0.77);
    assert.ok(computeErrorRate(snapshot, FLOOR) > 2 * computeErrorRate(snapshot, ENGINE));
  },
  "preset=noisy": expectFinalMetrics({ score: [0.8, 0.9] }),
  "maxDisparity=32": (snapshot) => {
    assertInRange(computeErrorRate(snapshot, SHELVES), -1, 0.2);
    assertInRange(computeErrorRate(snapshot, ENGINE), 0.8, 2);
  },
  "misalign=3&align=false": expectFinalMetrics({ score: [0, 0.55], confidence: [0, 0.65] }),
  "misalign=3": expectFinalMetrics({ verticalOffset: [2.8, 3.2], score: [0.92, 1] }),
  "swapped=true": ({ metrics, notice }) => {
    assertInRange(metrics.searchMin, -80, -58);
    assertInRange(metrics.score, 0.85, 1);
    assert.match(notice, /near and far are inverted/);
  },
};
