// Time series, through `fitModel` and through the commands `fit` and `encode`.
import "../support/requireFreshBuild.js";
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { fitModel, loadModel } from "coherence-playground";
import { parseCsv } from "../support/csv.js";
import { resolveProjectPath } from "../support/files.js";
import { runPython } from "../support/python.js";
import { formatTable } from "../support/tables.js";

const STEP_COUNT = 600;
const QUICK_CONFIG = { outputSize: 1, steps: 20 };
const QUICK_FLAGS = ["--output-size", "1", "--steps", "20"];
/** A slow sinusoid in two columns, with deterministic noise that is exact in three decimals. */
const SERIES = Array.from({ length: STEP_COUNT }, (_, step) =>
  [1, 2].map((column) => Math.round(8 * (Math.sin(step / 20) + Math.sin(column * step ** 2))) / 8),
);

const directory = mkdtempSync(join(tmpdir(), "coherence-"));
after(() => rmSync(directory, { recursive: true }));

const runCommand = (...args) =>
  spawnSync(process.execPath, [resolveProjectPath("lib/command.js"), ...args], { cwd: directory, encoding: "utf8" });

function runSuccessfully(...args) {
  const result = runCommand(...args);
  assert.equal(result.status, 0, result.stderr);
  return result.stdout;
}

const readEmbeddingCells = (csv) => parseCsv(Buffer.from(csv)).map(({ embedding1 }) => embedding1);

test("a model of a series gives one row for each step, and its file gives the same", async () => {
  const sequenceLengths = Uint32Array.of(250, 350);
  using model = await fitModel({ series: SERIES, sequenceLengths, columnNames: ["x", "y"] }, QUICK_CONFIG);
  assert.deepEqual([model.inputShapes[0], model.columnNames[0]], [[2], ["x", "y"]]);
  assert.ok(model.config.maxLag > model.config.windowSize);
  const embeddings = await model.encodeBatch(SERIES, { sequenceLengths });
  assert.deepEqual(embeddings.shape, [STEP_COUNT, 1]);
  using copy = await loadModel(await model.saveBytes());
  assert.deepEqual(await copy.encodeBatch(SERIES, { sequenceLengths }), embeddings);
  assert.notDeepEqual(await copy.encodeBatch(SERIES), embeddings);
});

test("invalid sequence lengths are refused with their cause", async () => {
  for (const [sequenceLengths, message] of [
    [[100, 100], /add up to 200, but the data has 600/],
    [[599.5, 0.5], /"sequenceLengths\[0\]" must be a positive integer/],
    [[], /is empty/],
    [600, /must be a list of integers/],
  ]) {
    await assert.rejects(fitModel({ series: SERIES, sequenceLengths }), message);
  }
});

test("fit and encode end a sequence at a change of trial and at a missing value", async () => {
  const rows = SERIES.map((values, step) => [step < 250 ? "first" : "second", ...(step === 400 ? ["", 1] : values)]);
  writeFileSync(join(directory, "trials.csv"), formatTable("Trial ID,x,y", rows));
  assert.match(runSuccessfully("fit", "trials.csv", "--series", "--out", "trials", ...QUICK_FLAGS), /2 sequences/);
  const cells = readEmbeddingCells(readFileSync(join(directory, "trials/embeddings.csv")));
  assert.deepEqual(readEmbeddingCells(runSuccessfully("encode", "trials", "trials.csv")), cells);

  const [series, sequenceLengths] = [SERIES.toSpliced(400, 1), [250, 150, 199]];
  using model = await fitModel({ series, sequenceLengths }, QUICK_CONFIG);
  assert.equal(cells[400], "");
  assert.deepEqual(
    Float32Array.from(cells.toSpliced(400, 1)),
    (await model.encodeBatch(series, { sequenceLengths })).data,
  );
  assert.match(runCommand("fit", "trials.csv", "--trial", "block").stderr, /"--trial" must be .* not "block"/);
  assert.match(runCommand("fit", "trials.csv", "--series", "--view-a", "x").stderr, /with --columns/);
});

test("an array of trials gives the model of its rows with sequence lengths", () => {
  const script = `
import json, sys
import numpy as np
series = np.array(json.load(sys.stdin))
np.save("rows.npy", series)
np.save("trials.npy", series.reshape(3, -1, 2))
print(0)`;
  runPython(script, directory, SERIES);
  runSuccessfully("fit", "trials.npy", "--series", "--out", "a", ...QUICK_FLAGS);
  runSuccessfully("fit", "rows.npy", "--sequence-lengths", "200,200,200", "--out", "b", ...QUICK_FLAGS);
  assert.deepEqual(...["a", "b"].map((name) => readFileSync(join(directory, name, "embeddings.npy"))));
  assert.match(
    runCommand("encode", "a", "rows.npy", "--sequence-lengths", "5").stderr,
    /add up to 5, but rows.npy has 600/,
  );
});
