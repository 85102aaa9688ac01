import assert from "node:assert/strict";
import { assertInRange, expectFinalMetrics, getView } from "./assertions.js";

export default {
  "blank=1": (snapshot) => {
    const rightProbabilities = getView(snapshot, "filling").series.find(({ label }) => label.endsWith("right")).y;
    assertInRange(rightProbabilities[0], 0.33, 0.34);
    assertInRange(rightProbabilities.at(-1), 0.8, 1);
    const freeEnergies = getView(snapshot, "freeEnergy").series[0].y;
    assert.ok(freeEnergies.at(-1) < freeEnergies[0] - 0.5);
  },
  "preset=noNegatives": expectFinalMetrics({ objective: [-0.01, 1e-9], score: [0.3, 0.45] }),
  "preset=twoWay": (snapshot) => {
    const cells = getView(snapshot, "secondTable").rows.flatMap((row) => row.slice(1));
    assert.equal(cells.filter(({ text, published }) => text === published).length, 12);
  },
  "preset=paper": expectFinalMetrics({ score: [0.35, 0.8] }),
  "centred=false&headStart=0": expectFinalMetrics({ score: [0.62, 0.72] }),
};
