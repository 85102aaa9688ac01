// The model API in Node: its arguments, its results, and the lifetime of its workers.
import "../support/requireFreshBuild.js";
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { fitModel, loadModel } from "coherence-playground";
import { PROJECT_ROOT } from "../../scripts/shell.ts";
import { readFixture, resolveProjectPath } from "../support/files.js";
import { generateViews, QUICK_CONFIG, toShapedArray } from "../support/views.js";

const views = generateViews(1, 600);
const [a, b] = views;
const model = await fitModel({ views }, { ...QUICK_CONFIG, steps: 400, clusterCount: 3 });

test("it finds a nonlinear relation that linear CCA misses", () => {
  const { correlations, baselines, verdict } = model.metrics;
  assert.ok(correlations[0] > 0.9 && baselines[0].correlations[0] < 0.5, JSON.stringify(model.metrics));
  assert.equal(verdict, "sharedSignal");
  assert.deepEqual([model.outputSize, model.config.seed, model.inputShapes], [2, 1, [[3], [2]]]);
});

test("each view is encoded to a Float32Array, and assigned to clusters", async () => {
  for (const [view, rows] of views.entries()) {
    const { data, shape } = await model.encodeBatch(rows, { view });
    assert.deepEqual([data.constructor, data.length, shape], [Float32Array, 1200, [600, 2]]);
    assert.deepEqual(new Set(await model.assignClusters(rows, { view })), new Set([0, 1, 2]));
  }
  assert.deepEqual(await model.encodeBatch([]), { data: new Float32Array(), shape: [0, 2] });
});

test("every array type gives the same outputs, and is neither changed nor detached", async () => {
  const rows = [
    [0, 1, 2],
    [3, 0, 1],
  ];
  const expected = await model.encodeBatch(rows);
  const padded = [9, ...rows.flat(), 9];
  const numberTypes = [Int8Array, Uint8Array, Uint8ClampedArray, Int16Array, Uint16Array, Int32Array, Uint32Array];
  for (const data of [
    ...[...numberTypes, Float16Array, Float32Array, Float64Array, Buffer].map((type) => type.from(padded)),
    ...[BigInt64Array, BigUint64Array].map((type) => type.from(padded, BigInt)),
  ]) {
    assert.deepEqual(await model.encodeBatch({ data: data.subarray(1, 7), shape: [2, 3] }), expected);
    assert.deepEqual(await model.encodeBatch([data.subarray(1, 4), data.subarray(4, 7)]), expected);
    assert.deepEqual(Array.from(data, Number), padded);
  }
  assert.deepEqual(await model.encodeBatch({ data: rows.flat(), shape: [2, 3] }), expected);
});

test("a fit depends on neither the array type, the progress callback nor later changes to the arrays", async () => {
  const arrays = views.map((rows) => toShapedArray(rows, Float32Array));
  const steps = [];
  const pending = fitModel({ views: arrays }, QUICK_CONFIG, { onProgress: ({ step }) => steps.push(step) });
  for (const { data } of arrays) data.fill(0);
  using first = await pending;
  using second = await fitModel({ views }, QUICK_CONFIG);
  assert.deepEqual(await first.saveBytes(), await second.saveBytes());
  assert.deepEqual([steps[0], steps.at(-1), steps.length > 10], [0, QUICK_CONFIG.steps, true]);
  assert.equal(arrays[0].data.length, 1800);
});

test("a 1-D array is one column", async () => {
  const columns = views.map((rows) => rows.map(([value]) => value));
  using narrow = await fitModel({ views: [columns[0], Float32Array.from(columns[1])] }, { steps: 10, outputSize: 1 });
  assert.deepEqual(await narrow.encodeBatch([0.5, 2]), await narrow.encodeBatch([[0.5], [2]]));
});

test("a loaded model has the same description and outputs", async () => {
  const bytes = await model.saveBytes();
  using copy = await loadModel(bytes.buffer);
  bytes.fill(0);
  assert.deepEqual([copy.metrics, copy.config], [model.metrics, model.config]);
  assert.deepEqual(await copy.encodeBatch(b, { view: 1 }), await model.encodeBatch(b, { view: 1 }));
  assert.deepEqual(await copy.saveBytes(), await model.saveBytes());
});

test("a file that Rust wrote gives the embeddings that Rust's tests expect", async () => {
  using saved = await loadModel(readFileSync(resolveProjectPath("tests/fixtures/saved/model/format1.safetensors")));
  for (const [view, expected] of readFixture("saved/model/format1.json").entries()) {
    const [width] = saved.inputShapes[view];
    const rows = [0, 1, 2, 3, 4].map((row) => Array.from({ length: width }, (_, column) => Math.sin(7 * row + column)));
    const { data } = await saved.encodeBatch(rows, { view });
    assert.ok(
      expected.every((value, index) => Math.abs(value - data[index]) < 1e-4),
      `view ${view} gives ${data}`,
    );
  }
});

test("concurrent calls each get their own result", async () => {
  const { data } = await model.encodeBatch(a.slice(0, 50));
  const results = await Promise.all(a.slice(0, 50).map((row) => model.encodeBatch([row])));
  assert.deepEqual(Float32Array.from(results.flatMap((result) => [...result.data])), data);
});

test("errors name the argument and the shapes", async () => {
  const encode = (...args) => model.encodeBatch(...args);
  for (const [call, pattern] of [
    [() => fitModel(views), /"dataset" must be a plain object, not Array/],
    [() => fitModel({ rows: a }), /must have one of the keys views.*has: rows/],
    [() => fitModel({ views, labels: [] }), /cannot have "labels"/],
    [() => fitModel({ views: [a] }), /"views" must be a list of two arrays, not a list of 1/],
    [() => fitModel({ views: [a, b.slice(1)] }), /600.*599/],
    [() => fitModel({ views: [a, b.with(7, [1])] }), /"views\[1\]\[7\]" must be an array of length 2.*\[600, 2\]/],
    [() => fitModel({ views: [a.with(3, [1, null, 2]), b] }), /"views\[0\]\[3\]\[1\]" must be a number, not Null/],
    [() => fitModel({ views: [a.with(3, [1, Number.NaN, 2]), b] }), /row 3/],
    [() => fitModel({ views }, { outputsize: 2 }), /outputsize/],
    [() => fitModel({ views }, { learningRate: Number.NaN }), /"learningRate".*not NaN/],
    [() => fitModel({ views }, { objective: { formula: "mean(a +)" } }), /line 1/i],
    [() => fitModel({ views }, {}, { onprogress() {} }), /no option "onprogress"/],
    [() => fitModel({ views }, {}, { backend: "tpu" }), /backend/],
    [() => fitModel({ views }, {}, { signal: new AbortController() }), /must be an AbortSignal/],
    [() => encode({ data: new Float32Array(5), shape: [2, 3] }), /"inputs" has shape \[2, 3\].*its data has 5/],
    [() => encode({ data: new Float32Array(6) }), /"inputs.shape" must list/],
    [() => encode(new Array(1e9)), /over the limit/],
    [() => encode(b), /3.*2|2.*3/],
    [() => encode(a, { view: 2 }), /"view" must be an integer from 0 to 1/],
    [() => loadModel(new Uint8Array(100)), /model/],
    [() => loadModel("model.safetensors"), /must be a Uint8Array or an ArrayBuffer/],
  ]) {
    await assert.rejects(call, pattern);
  }
});

test("dispose rejects pending and later calls, and leaves other models working", async () => {
  const copy = await loadModel(await model.saveBytes());
  const pending = copy.encodeBatch(a);
  copy[Symbol.dispose]();
  copy.dispose();
  for (const call of [pending, copy.encodeBatch(a), copy.assignClusters(a), copy.saveBytes()]) {
    await assert.rejects(call, /This model has been disposed of/);
  }
  assert.deepEqual((await model.encodeBatch(a)).shape, [600, 2]);
});

test("an abort, or an exception in onProgress, rejects with its reason", async () => {
  const config = { ...QUICK_CONFIG, steps: 1_000_000 };
  await assert.rejects(fitModel({ views }, config, { signal: AbortSignal.abort() }), { name: "AbortError" });
  const controller = new AbortController();
  const onProgress = ({ step }) => step > 0 && controller.abort("cancelled");
  assert.equal(await fitModel({ views }, config, { signal: controller.signal, onProgress }).catch(String), "cancelled");
  const error = new RangeError("from the callback");
  await assert.rejects(fitModel({ views }, config, { onProgress: () => Promise.reject(error) }), error);
});

test("a script exits by itself after aborted fits, and without dispose", () => {
  const script = `
    import { fitModel } from "coherence-playground";
    import { generateViews } from "./tests/support/views.js";
    const views = generateViews(1, 100);
    for (const delayMs of [0, 300]) {
      const signal = AbortSignal.timeout(delayMs);
      await fitModel({ views }, { steps: 1_000_000 }, { signal }).catch(({ name }) => console.log(name));
    }
    const model = await fitModel({ views }, { steps: 5, outputSize: 2 });
    console.log((await model.encodeBatch(views[0])).shape);`;
  const options = { cwd: PROJECT_ROOT, encoding: "utf8", timeout: 25_000 };
  const { status, stdout } = spawnSync(process.execPath, ["--input-type=module", "--eval", script], options);
  assert.deepEqual([status, stdout], [0, "TimeoutError\nTimeoutError\n[ 100, 2 ]\n"]);
});
