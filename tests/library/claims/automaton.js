import assert from "node:assert/strict";
import { createRun } from "coherence-playground";
import { assertInRange, expectFinalMetrics, getReferenceMetric, requireTenSeeds } from "./assertions.js";

async function trainAndGetMetrics(settings) {
  const run = await createRun("automaton", settings);
  await run.train();
  const metrics = await run.metrics();
  run.dispose();
  return metrics;
}

export default {
  "preset=flat": requireTenSeeds(async (snapshot, run) => {
    expectFinalMetrics({ score: [0.4, getReferenceMetric(snapshot, "Symbol alone") + 0.05], stay: [0, 0.6] })(snapshot);
    const { seed } = (await run.setup()).values;
    if (seed === 3) assertInRange(snapshot.metrics.stay, 0, 0.1);
    if (snapshot.metrics.stay < 0.1)
      assert.ok(snapshot.metrics.objective > (await trainAndGetMetrics({ seed })).objective);
  }),
  "kappa=100": expectFinalMetrics({ score: [0.5, 0.85], stay: [0.999, 1] }),
  "preset=noContexts": async (snapshot, run) => {
    assertInRange(snapshot.metrics.score, 0.4, 0.6);
    const { seed } = (await run.setup()).values;
    assertInRange((await trainAndGetMetrics({ preset: "noContexts", order: "variable", seed })).score, 0.95, 1);
  },
  "preset=twoLevel": expectFinalMetrics({ score: [0.93, 1], interval: [6, 10] }),
  "preset=everyTick": expectFinalMetrics({ score: [0.4, 0.8], childScore: [0.95, 1] }),
};
