// The model API and the commands `fit` and `encode`, on images.
import "../support/requireFreshBuild.js";
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { fitModel, loadModel } from "coherence-playground";
import { parseCsv } from "../support/csv.js";
import { resolveProjectPath } from "../support/files.js";
import { encodePng } from "../support/png.js";

const SIDE = 12;
const IMAGE_COUNT = 60;
const CONFIG = { clusterCount: 2, outputSize: 1, steps: 100, batchSize: 32 };

/** Image `index` is a bar: horizontal if `index` is even, and otherwise vertical. */
function drawBar(index) {
  const start = 4 + (index % 3);
  return Array.from({ length: SIDE * SIDE }, (_, pixel) => {
    const position = index % 2 ? pixel % SIDE : Math.floor(pixel / SIDE);
    return position === start || position === start + 1 ? 255 - index : 0;
  });
}

const bars = Array.from({ length: IMAGE_COUNT }, (_, index) => drawBar(index));
const images = { data: Uint8Array.from(bars.flat()), shape: [IMAGE_COUNT, SIDE, SIDE, 1] };

test("fitModel clusters images, and the loaded model does the same with a canvas's RGBA", async () => {
  using model = await fitModel({ images }, CONFIG);
  const clusters = await model.assignClusters(images);
  assert.deepEqual(
    [...clusters],
    bars.map((_, index) => (clusters[0] + index) % 2),
  );

  using copy = await loadModel(await model.saveBytes());
  const data = Uint8ClampedArray.from(bars.flat().flatMap((value) => [value, value, value, 255]));
  const rgba = { data, shape: [IMAGE_COUNT, SIDE, SIDE, 4] };
  assert.deepEqual(await copy.encodeBatch(rgba), await model.encodeBatch(images));
  await assert.rejects(copy.encodeBatch({ data, shape: [IMAGE_COUNT, 4, SIDE, SIDE] }), /\[60, 4, 12, 12\]/);
});

test("fit sorts a directory of pictures, lists an unreadable file, and encode gives the same rows", (context) => {
  const directory = mkdtempSync(join(tmpdir(), "coherence-"));
  context.after(() => rmSync(directory, { recursive: true }));
  for (const [index, bar] of bars.entries()) {
    const classDirectory = join(directory, "pictures", index % 2 ? "vertical" : "horizontal");
    mkdirSync(classDirectory, { recursive: true });
    writeFileSync(join(classDirectory, `${index}.png`), encodePng(SIDE, SIDE, Uint8Array.from(bar)));
  }
  writeFileSync(join(directory, "pictures", "broken.jpg"), "not a picture");
  const runCommand = (...args) => {
    const options = { cwd: directory, encoding: "utf8" };
    const result = spawnSync(process.execPath, [resolveProjectPath("lib/command.js"), ...args], options);
    assert.equal(result.status, 0, result.stderr);
    return result;
  };

  const flags = ["--cluster-count", "2", "--output-size", "1", "--steps", "100", "--batch-size", "32"];
  const { stdout, stderr } = runCommand("fit", "pictures", ...flags);
  assert.match(stdout + stderr, /broken\.jpg/);
  const rows = parseCsv(readFileSync(join(directory, "model", "embeddings.csv"), "utf8"));
  assert.equal(rows.length, IMAGE_COUNT);
  assert.equal(new Set(rows.map(({ file, cluster }) => `${file.includes("vertical")} ${cluster}`)).size, 2);
  assert.equal(new Set(rows.map(({ cluster }) => cluster)).size, 2);
  assert.deepEqual(parseCsv(runCommand("encode", "model", "pictures").stdout), rows);
});
