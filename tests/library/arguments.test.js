// No argument is ignored or misread, and none takes unbounded memory.
import "../support/requireFreshBuild.js";
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { createRun, loadRun, resolveSettings } from "coherence-playground";
import { resolveProjectPath } from "../support/files.js";
import { formatTable, generateRows, sampleRelatedPair } from "../support/tables.js";

const FAST_SETTINGS = { cases: 200, steps: 100 };

test("a setting that describes a table is rejected without one", async () => {
  for (const [name, value] of Object.entries({ viewA: "height", viewB: "pulse", pairNext: true, blocks: false })) {
    await assert.rejects(createRun("senses", { [name]: value }), new RegExp(`Load your table: the setting "${name}"`));
  }
});

test("a run that version 0.2.0 saved with such settings still loads and trains", async () => {
  const path = resolveProjectPath("tests/fixtures/saved/senses-without-table-format1.safetensors");
  const run = await loadRun(readFileSync(path));
  assert.equal((await run.setup()).chosen.viewA, "height");
  assert.equal((await run.train({ steps: 1 })).step, 21);
});

test("data that is misplaced, pending or missing is rejected", async () => {
  const table = "a,b\n1,2\n";
  for (const [options, message] of [
    [{ table }, /no option "table". The options are: backend, data/],
    [table, /"options" must be a plain object, not String/],
    [Promise.resolve({ data: { table } }), /"options" must be a plain object, not Promise/],
    [{ data: Promise.resolve({ table }) }, /"data" must be a plain object, not Promise. Await it first/],
    [{ data: new Map([["table", table]]) }, /"data" must be a plain object, not Map/],
    [{ data: new Blob([table]) }, /"data" must be a plain object, not Blob/],
    [{ data: null }, /"data" must be a plain object, not Null/],
    [{ data: { table: undefined } }, /"table" must be text.*not Undefined/],
    [{ data: { table: Promise.resolve(table) } }, /"table" must be text.*not Promise/],
  ]) {
    await assert.rejects(createRun("senses", {}, options), message);
  }
});

test("the other calls reject unknown options and pending arguments", async () => {
  const run = await createRun("stereogram", FAST_SETTINGS);
  await assert.rejects(run.train({ step: 5 }), /no option "step"/);
  await assert.rejects(run.train(5), /"options" must be a plain object, not Number/);
  await assert.rejects(run.setTest(Promise.resolve({})), /"values" must be a plain object, not Promise/);
  await assert.rejects(loadRun(await run.save(), { seed: 2 }), /no option "seed"/);
  await assert.rejects(loadRun(await run.save(), { data: { table: "a,b" } }), /only the pictures.*not "table"/);
  await assert.rejects(loadRun(run.save()), /must be a Uint8Array or an ArrayBuffer, not Promise/);
});

test("values may be a URLSearchParams or a Map", async () => {
  const query = new URLSearchParams("seed=3&cases=200");
  assert.deepEqual((await resolveSettings("stereogram", new Map(query))).chosen, { seed: 3, cases: 200 });
  const run = await createRun("stereogram", query);
  await run.setTest(new URLSearchParams("shownModule=2"));
  assert.deepEqual((await run.setup()).chosen, { seed: 3, cases: 200, shownModule: 2 });
});

test("a photograph must hold bytes, in any kind of array", async () => {
  const bytes = Uint8Array.from({ length: 128 * 96 }, (_, index) => index ** 2 % 251);
  const createPair = (data) => ({ left: { width: 128, height: 96, data }, right: { width: 128, height: 96, data } });
  const run = await createRun("photos", {}, { data: createPair(Float64Array.from(bytes)) });
  assert.deepEqual((await run.setup()).data, createPair(bytes));
  for (const [data, message] of [
    [Float32Array.from(bytes, (byte) => byte / 255), /Pixel 1 of "left" must be an integer from 0 to 255, not 0.0039/],
    [Uint16Array.from(bytes, (byte) => byte * 257), /Pixel 1 of "left".*not 257/],
    [new Int8Array(bytes.buffer), /Pixel 12 of "left".*not -112/],
    [new Uint8ClampedArray(2 * bytes.length), /needs 1, 3 or 4 bytes for each of its pixels/],
    [bytes.length, /"left" must be text/],
  ]) {
    await assert.rejects(createRun("photos", {}, { data: createPair(data) }), message);
    await assert.rejects(run.predict(createPair(data)), message);
  }
});

test("a call over a memory limit is rejected, and changes nothing", async () => {
  const settings = { sequences: 100, labelledFrames: 2 };
  const [run, reference] = await Promise.all([createRun("pictionary", settings), createRun("pictionary", settings)]);
  await assert.rejects(run.sample(1e6), /1000000 examples would take \d+ MB, and the limit is 512 MB. Use at most \d+/);
  const sample = await run.sample(1);
  assert.deepEqual(sample, await reference.sample(1));

  const [[frame]] = sample.inputs;
  await assert.rejects(run.predict(Array(1e6).fill(Array(1e6).fill(frame))), /"inputs" is over the limit of 512 MB/);
  await assert.rejects(run.predict([Array(14_000).fill(frame)]), /example 0 has 10206000 values/);
  assert.deepEqual(await run.save(), await reference.save());

  const hugeBytes = new Uint8Array(24_000 ** 2);
  const data = { sideBySide: { width: 24_000, height: 24_000, data: hugeBytes } };
  await assert.rejects(createRun("photos", {}, { data }), /"data" is over the limit of 512 MB/);
  await assert.rejects(loadRun(hugeBytes), /over the limit of 512 MB/);
});

test("a prediction does not depend on the size of its batch", async () => {
  const run = await createRun("surfaces", { cases: 100 });
  const { inputs } = await run.sample(4200);
  assert.deepEqual((await run.predict(inputs)).slice(4000), await run.predict(inputs.slice(4000)));
});

test("training waits for an async onProgress, and rejects if it does", async () => {
  const run = await createRun("stereogram", FAST_SETTINGS);
  const stepPairs = [];
  async function onProgress({ step }) {
    await sleep(5);
    stepPairs.push([step, (await run.metrics()).step]);
  }
  await run.train({ onProgress });
  assert.deepEqual(stepPairs.at(-1), [100, 100]);
  for (const [reportedStep, laterStep] of stepPairs) assert.equal(laterStep, reportedStep);
  await assert.rejects(run.train({ steps: 1e8, onProgress: () => Promise.reject(new Error("no space")) }), /no space/);
});

test("the result of train has the page's warning, if there is one", async () => {
  const run = await createRun("stereogram", { cases: 10, steps: 300 });
  assert.ok(!("warning" in (await run.train({ steps: 0 }))));
  const { warning } = await run.train();
  assert.match(warning, /overfit/i);
  assert.equal(warning, (await run.snapshot()).notice);
  assert.equal((await run.train({ signal: AbortSignal.abort() })).warning, warning);
});

test("text may be given as bytes, and the inputs of predict as { data, shape }", async () => {
  const table = Buffer.from(formatTable("a,b", generateRows(1, 100, sampleRelatedPair)));
  const run = await createRun("senses", {}, { data: { table } });
  assert.equal((await run.setup()).data.table, table.toString());
  const data = Float32Array.of(0.5, 2);
  assert.deepEqual(await run.predict({ data, shape: [2, 1] }), await run.predict([[0.5], [2]]));
  await assert.rejects(run.predict({ data, shape: [3, 1] }), /shape \[3, 1\], but its data has 2 values/);
  run.dispose();
});
