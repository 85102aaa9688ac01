import assert from "node:assert/strict";
import { createRun } from "coherence-playground";
import { assertInRange, expectFinalMetrics, getView } from "./assertions.js";

const getDiagnosis = (snapshot, slot) => getView(snapshot, `embedding${slot}`).diagnosis;

/** Returns the claim that an exercise's formula does not pass, and that it does after `correctFormula`. */
const expectSolution = (correctFormula) => async (snapshot, run) => {
  assert.equal(snapshot.metrics.passed, 0);
  assert.match(getDiagnosis(snapshot, "Formula"), /collapse/);
  const { values, chosen } = await run.setup();
  const solutionRun = await createRun("objectives", { ...chosen, formula: correctFormula(values.formula.trimEnd()) });
  const metrics = await solutionRun.train().finally(() => solutionRun.dispose());
  assert.equal(metrics.passed, 1, JSON.stringify(metrics));
};

export default {
  "preset=negatives&method3=none&method4=none&steps=120": (snapshot) => {
    const { metrics } = snapshot;
    // The alignment is minus the mean cosine divided by the temperature, 0.3.
    assertInRange(-0.3 * metrics["terms2.alignment"], 0.99, 1.001);
    assert.ok(metrics["terms2.alignment"] < metrics["terms1.alignment"]);
    assert.deepEqual([getDiagnosis(snapshot, 1), getDiagnosis(snapshot, 2)], ["", "Complete collapse"]);
    assertInRange(metrics.probe1 - metrics.probe2, 0.2, 1);
  },
  "preset=vicreg&steps=120": (snapshot) => {
    const diagnoses = [1, 2, 3].map((slot) => getDiagnosis(snapshot, slot));
    assert.deepEqual(diagnoses, ["", "Complete collapse", "Dimensional collapse"]);
    assertInRange(snapshot.metrics.rank3, 0.99, 1.5);
  },
  "preset=simSiam&steps=120": (snapshot) => {
    assert.equal(getDiagnosis(snapshot, 1), "");
    for (const slot of [2, 3]) {
      assert.match(getDiagnosis(snapshot, slot), /collapse/);
      assert.ok(snapshot.metrics[`loss${slot}`] < snapshot.metrics.loss1);
    }
  },
  "preset=dino&method1=none&steps=150": expectFinalMetrics({ loss2: [0, 1], loss3: [4.8, 4.86] }),
  "preset=repulsion": expectSolution((formula) => `${formula} + mean(logsumexp(2 * u @ v.T, axis=1))`),
  "preset=decorrelation": expectSolution((formula) => `${formula} + mean(off_diagonal(c) ** 2)`),
  "preset=asymmetry": expectSolution((formula) => formula.replace(/, ([ab])\)/g, ", stop_gradient($1))")),
};
