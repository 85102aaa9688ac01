// The race of objectives: its workers, its formula lane and the user's pictures.
import "../support/requireFreshBuild.js";
import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { test } from "node:test";
import { createRun, experiments, fitModel, loadRun } from "coherence-playground";
import { importBundle } from "../../scripts/build/library.ts";
import { resolveProjectPath } from "../support/files.js";
import { getView } from "./claims/assertions.js";

const SMALL_RUN = { cases: 100, steps: 40, width: 2, batch: 16 };
const NO_METHODS = { method1: "none", method2: "none", method3: "none", method4: "none" };
const { params } = (await experiments()).find(({ id }) => id === "objectives");
const METHODS = params.find(({ name }) => name === "method1").choices.slice(1);
const core = await (await importBundle("engine")).loadEngine();

/** Creates a run that is disposed of after the test `context`. */
async function createTestRun(context, values, options) {
  const run = await createRun("objectives", { ...SMALL_RUN, ...values }, options);
  context.after(() => run.dispose());
  return run;
}

/** Creates a run in this thread, which is faster than starting workers. */
function createCoreRun(values, sendMessage) {
  const readAsset = (name) => readFile(resolveProjectPath(`data/${name}`));
  return core.CoreRun.create("objectives", { ...SMALL_RUN, ...values }, "cpu", {}, readAsset, sendMessage);
}

/** Returns the snapshot of a race with only the lanes of `values`, after `stepCount` steps. */
async function takeSnapshot(values, stepCount = 0) {
  const run = await createCoreRun({ ...NO_METHODS, ...values });
  await run.advance(stepCount);
  return run.snapshot().finally(() => run.free());
}

/** Trains in this thread with the worker pool `sendMessage`, in chunks of `chunkSize` steps. Returns the saved run. */
async function trainWithPool(sendMessage, chunkSize) {
  const run = await createCoreRun({}, sendMessage);
  while (run.step() < run.total()) await run.advance(Math.min(chunkSize, run.total() - run.step()));
  return run.save().finally(() => run.free());
}

test("a race is the same to the bit with any workers, and when it is saved and resumed", async (context) => {
  const expected = await trainWithPool(undefined, 40);
  const workerIndices = new Set();
  const sendToThisThread = (workerIndex, message) => {
    workerIndices.add(workerIndex);
    return core.handleWorkerMessage(message);
  };
  assert.deepEqual(await trainWithPool(sendToThisThread, 7), expected);
  assert.deepEqual([...workerIndices], [0, 1, 2, 3]);

  const run = await createTestRun(context);
  await run.train({ steps: 13 });
  const resumedRun = await loadRun(await run.save());
  context.after(() => resumedRun.dispose());
  await resumedRun.train({ onSnapshot() {} });
  assert.deepEqual(await resumedRun.save(), expected);

  // Each worker fails at another message: the first, one that trains, or one that evaluates.
  const remainingCounts = [0, 4, 5, 21];
  const sendUntilFailure = async (workerIndex, message) => {
    if (remainingCounts[workerIndex]-- === 0) throw new Error("The worker has crashed.");
    return core.handleWorkerMessage(message);
  };
  assert.deepEqual(await trainWithPool(sendUntilFailure, 1), expected);
  assert.deepEqual(remainingCounts, [-1, -1, -1, -1], "a failed worker gets no further message");
});

test("an unedited copy of a lane trains to the same metrics, with or without its defences", async () => {
  const defences = params.filter(({ conditions }) => conditions.some(({ name }) => name === "method1"));
  const removedDefences = Object.fromEntries(defences.map(({ name }) => [name, false]));
  for (const values of METHODS.flatMap((method1) => [{ method1 }, { method1, ...removedDefences }])) {
    const { text, editAction } = getView(await takeSnapshot(values), "loss1");
    const { metrics } = await takeSnapshot({ ...values, formula: text, ...editAction.values }, 3);
    for (const key of ["loss", "probe", "rank", "spread"]) {
      assert.equal(metrics[`${key}Formula`], metrics[`${key}1`], `${key} of ${JSON.stringify(values)}`);
    }
  }
});

test("a lane has the options that the model API gives its method", async () => {
  const images = { data: new Uint8Array(8 * 64).map((_, index) => index * index), shape: [8, 8, 8, 1] };
  for (const method of METHODS) {
    const { text, editAction } = getView(await takeSnapshot({ method1: method }), "loss1");
    const { config } = await fitModel({ images }, { objective: method, steps: 0 });
    for (const key of ["predictor", "stopGradient", "targetMomentum", "sharedEncoder"]) {
      assert.equal(editAction.values[key], config[key], `${key} of ${method}`);
    }
    for (const [name, value] of Object.entries(config.constants))
      assert.ok(text.includes(`${name} = ${value}\n`), name);
  }
});

test("the spread ignores the changes of scale that the loss ignores, and no others", async () => {
  const measureSpread = async (formula) => (await takeSnapshot({ formula })).metrics.spreadFormula;
  const [perExample, global, none] = await Promise.all(
    [
      ["mean(cosine_similarity(a, b))", "mean(a / sqrt(sum(a * a, 1))[:, None] * normalize(b))"],
      ["sum(diag(corr(a, b)))", "sum(log(var(a - b, 0) / var(a + b, 0)))"],
      ["mean((a - b) ** 2)", "mean(normalize(a) * b)"],
    ].map((formulas) => Promise.all(formulas.map(measureSpread))),
  );
  for (const [first, second] of [perExample, global, none]) assert.equal(first, second);
  assert.equal(new Set([perExample[0], global[0], none[0]]).size, 3);
});

test("a divergence names its term, whether the value or only the gradient is not finite", async (context) => {
  for (const term of ["log(sum(a - a))", "sum(sqrt(a - a))", "log(min(var(a, 0)) - 1e-4) - log(1e-9 + mean(a ** 2))"]) {
    const formula = `agreement = mean((a - b) ** 2)\nfault = ${term}\nother = mean(a)\nagreement + fault + other`;
    const run = await createTestRun(context, { ...NO_METHODS, method1: "vicreg", rate: 0.1, steps: 200, formula });
    await assert.rejects(run.train(), /the formula's term `fault`/, term);
    assert.equal(getView(await run.snapshot(), "lossFormula").text, formula);
  }
});

test("a race with no lane, or with an invalid formula, is refused with the cause", async () => {
  await assert.rejects(createRun("objectives", NO_METHODS), /"method1" must be a method if there is no other/);
  await assert.rejects(createRun("objectives", { ...SMALL_RUN, formula: "mean(a @ b)" }), /line 1, column 6/);
});

test("unlabelled pictures are scored by effective rank, and drawn as thumbnails", async (context) => {
  const names = Array.from({ length: 20 }, (_, index) => `${index}.png`);
  const data = new Uint8Array(20 * 8 * 8 * 3).map((_, index) => (index * index) % 251);
  const pictures = { side: 8, channelCount: 3, data, names };
  const run = await createRun("objectives", { steps: 5, width: 2 }, { data: { pictures } });
  context.after(() => run.dispose());
  const metrics = await run.train();
  assert.equal(metrics.probe1, undefined);
  assert.equal(metrics.score, (metrics.rank1 + metrics.rank2 + metrics.rank3 + metrics.rank4) / 4);
  assert.equal(getView(await run.snapshot(), "embedding1").thumbnails.pixels.length, 4 * 8 * 8 * 3);
  assert.equal((await run.predict((await run.sample(2)).inputs))[1].length, 32);
});
