import "../support/requireFreshBuild.js";
import assert from "node:assert/strict";
import { test } from "node:test";
import { createRun, experiments, loadRun } from "coherence-playground";
import { injectDivergentMomentum } from "../support/savedRun.js";

const FAST_SETTINGS = { cases: 200, steps: 100 };

test("every experiment is listed with its parameters, and starts with finite metrics", async () => {
  const catalogue = await experiments();
  assert.deepEqual(
    catalogue.slice(0, 3).map(({ id }) => id),
    ["stereogram", "shift", "sinusoids"],
  );
  const density = catalogue[0].params.find(({ name }) => name === "density");
  assert.deepEqual([density.kind, density.default, density.min, density.max], ["number", 0.5, 0.01, 2]);
  for (const { id, presets, params } of catalogue) {
    assert.deepEqual(params.find(({ name }) => name === "preset").choices, presets);
    const run = await createRun(id);
    const { step, objective, score } = await run.metrics();
    assert.ok(step === 0 && Number.isFinite(objective) && Number.isFinite(score), id);
    run.dispose();
  }
});

test("a trained network classifies the shifts of new bit strings", async () => {
  const run = await createRun("shift", { seed: 3 });
  assert.ok((await run.train()).score > 0.985);
  const bits = [0, 1, 1, 0, 0, 0, 1, 0, 1, 0];
  const shiftedBits = [[...bits.slice(1), 0], bits, [0, ...bits.slice(0, -1)]];
  const predictions = await run.predict(shiftedBits.map((shifted) => Float32Array.of(...bits, ...shifted)));
  assert.deepEqual(predictions.map((row) => row.findIndex((probability) => probability > 0.9)).sort(), [0, 1, 2]);
  const { inputs, truth } = await run.sample(50);
  assert.deepEqual([inputs.length, inputs[0].length, [...new Set(truth)].sort()], [50, 20, [-1, 0, 1]]);
});

test("pacing, aborting and reloading leave the result unchanged", async () => {
  const uninterrupted = await createRun("stereogram", FAST_SETTINGS);
  await uninterrupted.train();

  const paused = await createRun("stereogram", FAST_SETTINGS);
  const controller = new AbortController();
  const { step } = await paused.train({ signal: controller.signal, onProgress: () => controller.abort() });
  assert.ok(step > 0 && step < FAST_SETTINGS.steps);
  const resumed = await loadRun(await paused.save());
  resumed.setPace(0.2);
  await resumed.train();
  assert.deepEqual(await resumed.save(), await uninterrupted.save());
});

test("an abort abandons a step that is in progress", async () => {
  // One step takes billions of multiply-adds, and the abort is sent as it starts.
  const run = await createRun("stereogram", { modules: 32, layers: 2, units: 128, optimiser: "lbfgs" });
  const savedBytes = await run.save();
  const controller = new AbortController();
  const training = run.train({ signal: controller.signal });
  setImmediate(() => controller.abort());
  assert.equal((await training).step, 0);
  assert.deepEqual(await run.save(), savedBytes);
  run.dispose();
});

for (const [id, settings] of Object.entries({ stereogram: FAST_SETTINGS, objectives: { steps: 100, batch: 32 } })) {
  test(`${id} goes back to its latest snapshot if it has not stopped by the deadline`, async (context) => {
    const [run, uninterrupted] = await Promise.all([createRun(id, settings), createRun(id, settings)]);
    const controller = new AbortController();
    let latestSnapshot = await run.snapshot();
    const onSnapshot = (snapshot) => {
      latestSnapshot = snapshot;
    };
    const training = run.train({ steps: 1e8, signal: controller.signal, onSnapshot });
    // The checkpoint's step is read first, and so is beyond the latest snapshot when the loop ends.
    while ((await run.checkpoint()).step <= latestSnapshot.step);
    context.mock.timers.enable({ apis: ["setTimeout"] });
    controller.abort();
    context.mock.timers.runAll();
    context.mock.timers.reset();

    const { warning, ...metrics } = await training;
    assert.deepEqual([metrics, warning], [latestSnapshot.metrics, latestSnapshot.notice]);
    assert.deepEqual(await run.metrics(), metrics);
    await Promise.all([run.train({ steps: 3 }), uninterrupted.train({ steps: metrics.step + 3 })]);
    assert.deepEqual(await run.save(), await uninterrupted.save());
    run.dispose();
    uninterrupted.dispose();
  });
}

test("training continues during onSnapshot, and stops on abort or when onSnapshot throws", async () => {
  const run = await createRun("stereogram", FAST_SETTINGS);
  const controller = new AbortController();
  const snapshotSteps = [];
  const onSnapshot = ({ step }) => {
    snapshotSteps.push(step);
    if (snapshotSteps.length === 2) controller.abort();
  };
  const { step } = await run.train({ steps: 1e8, signal: controller.signal, onSnapshot });
  assert.ok(snapshotSteps[0] < snapshotSteps[1]);
  assert.deepEqual([snapshotSteps.at(-1), (await run.checkpoint()).step], [step, step]);

  await assert.rejects(run.train({ steps: 1e8, onSnapshot: () => assert.fail("callback failed") }), /callback failed/);
  const { step: stoppedStep } = await run.train({ steps: 0 });
  assert.equal((await run.train({ steps: 3 })).step, stoppedStep + 3);

  const training = run.train({ steps: 1e8 });
  setTimeout(() => run.dispose(), 20);
  await assert.rejects(training, /disposed/);
});

test("train calls run in order, and pass the end of the schedule only with explicit steps", async () => {
  const run = await createRun("stereogram", FAST_SETTINGS);
  const results = await Promise.all([run.train({ steps: 7 }), run.train(), run.train(), run.train({ steps: 5 })]);
  assert.deepEqual(
    results.map(({ step }) => step),
    [7, 100, 100, 105],
  );
});

test("invalid arguments are rejected by name, and the run stays usable", async () => {
  await assert.rejects(createRun("stereogram", { density: -1 }), /"density" must be a number from 0.01 to 2/);
  await assert.rejects(createRun("stereogram", { seed: null }), /"seed" must be an integer/);
  await assert.rejects(createRun("stereogram", { units: [3] }), /"units" must be an integer/);
  await assert.rejects(createRun("stereogram", { dots: 1 }), /no parameter "dots"/);
  await assert.rejects(createRun("stereogram", {}, { backend: "tpu" }), /"backend" must be one of auto, cpu, gpu/);
  await assert.rejects(loadRun(new Uint8Array(20)), /cannot be opened/);

  const run = await createRun("stereogram", FAST_SETTINGS);
  await assert.rejects(run.train({ steps: -1 }), /"steps" must be an integer/);
  await assert.rejects(run.sample(1.5), /"count" must be an integer/);
  await assert.rejects(run.predict([[1, 2]]), /row 0 has 2 values/);
  await assert.rejects(run.predict("dots"), /list of rows/);
  assert.equal((await run.train({ steps: 1 })).step, 1);
});

test("the GPU back end falls back to the CPU with a reason", async () => {
  const { backend } = await (await createRun("stereogram", FAST_SETTINGS, { backend: "gpu" })).snapshot();
  assert.equal(backend.kind, "cpu");
  assert.match(backend.reason, /WebGPU/);
});

test("disposing of a run ends its training", async () => {
  const run = await createRun("stereogram", FAST_SETTINGS);
  await assert.rejects(run.train({ onProgress: () => run.dispose() }), /disposed/);
  await assert.rejects(run.metrics(), /disposed/);
});

test("a loaded run reports its experiment, settings and images", async () => {
  const createImage = (shift) => ({
    width: 128,
    height: 96,
    data: Uint8Array.from({ length: 128 * 96 }, (_, index) => (index + shift) ** 2 % 251),
  });
  const data = { left: createImage(0), right: createImage(2) };
  const run = await createRun("photos", { seed: 5 }, { data });
  const { experiment, chosen, data: loadedData } = await (await loadRun(await run.save())).setup();
  assert.deepEqual([experiment, chosen, loadedData], ["photos", { seed: 5 }, data]);
});

test("a run that diverges rejects, and stays at its last finite state however it is stepped", async () => {
  for (const activation of ["tanh", "relu"]) {
    const finiteRun = await createRun("sinusoids", { warmUp: 0, cases: 200, activation });
    await finiteRun.train({ steps: 8 });
    const finalMetrics = [];
    for (const steps of [1, 100]) {
      const run = await loadRun(injectDivergentMomentum(await finiteRun.save()));
      await assert.rejects(async () => {
        for (let stepCount = 0; stepCount < 100; stepCount += steps) await run.train({ steps });
      }, /its last finite state.*not finite/);
      assert.ok((await run.history()).flatMap(Object.values).every(Number.isFinite));
      finalMetrics.push(await (await loadRun(await run.save())).metrics());
    }
    assert.deepEqual(finalMetrics[0], finalMetrics[1]);
  }
});
