// The model API and the commands `fit` and `encode`, on video frames.
import "../support/requireFreshBuild.js";
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { fitModel, loadModel } from "coherence-playground";
import { parseCsv } from "../support/csv.js";
import { resolveProjectPath } from "../support/files.js";

const SIDE = 12;
const CLIP_LENGTH = 40;
const FRAME_COUNT = 2 * CLIP_LENGTH;
const CONFIG = { clusterCount: 2, steps: 100 };

/** A bar moves to and fro. It is horizontal in the first clip, and vertical in the second. */
function drawFrame(index) {
  const centre = 5.5 + 3 * Math.sin(index / 4);
  return Array.from({ length: SIDE * SIDE }, (_, pixel) => {
    const position = index < CLIP_LENGTH ? Math.floor(pixel / SIDE) : pixel % SIDE;
    return 255 * Math.exp(-((position - centre) ** 2) / 4);
  });
}

const frameIndices = Array.from({ length: FRAME_COUNT }, (_, index) => index);
const labels = frameIndices.map((index) => Math.floor(index / CLIP_LENGTH));
const frames = { data: Uint8Array.from(frameIndices.flatMap(drawFrame)), shape: [FRAME_COUNT, SIDE, SIDE, 1] };

test("fitModel separates the subjects of a video, and a saved model recognises them by name", async () => {
  using model = await fitModel({ frames, sequenceLengths: [CLIP_LENGTH, CLIP_LENGTH] }, CONFIG);
  const clusters = await model.assignClusters(frames);
  assert.deepEqual(
    [...clusters],
    labels.map((label) => label ^ clusters[0]),
  );

  const names = ["horizontal", "vertical"];
  const namedFrames = names.map((name, label) => ({ index: label * CLIP_LENGTH + 5, name }));
  using namedModel = await model.nameFrames(frames, namedFrames);
  using copy = await loadModel(await namedModel.saveBytes());
  assert.deepEqual([model.frameNames, copy.frameNames], [[], names]);
  const recognitions = await copy.recogniseFrames(frames);
  assert.deepEqual(recognitions, await namedModel.recogniseFrames(frames));
  assert.deepEqual(
    recognitions.map(({ nearestName }) => nearestName),
    labels.map((label) => names[label]),
  );
  assert.ok(recognitions.filter(({ name }) => name !== undefined).length >= 0.9 * FRAME_COUNT);

  const [blank] = await copy.recogniseFrames({ data: new Uint8Array(SIDE * SIDE), shape: [1, SIDE, SIDE] });
  assert.ok(blank.name === undefined && blank.confidence < 0.5);
  assert.deepEqual(await copy.recogniseFrames([]), []);
});

test("invalid sequence lengths and names are refused with their cause", async () => {
  await assert.rejects(fitModel({ frames, sequenceLengths: [CLIP_LENGTH] }), /add up to 40/);
  using model = await fitModel({ frames }, { steps: 1 });
  await assert.rejects(model.recogniseFrames(frames), /no named frames/);
  await assert.rejects(model.nameFrames(frames, { cup: 1 }), /"namedFrames" must be a list/);
  await assert.rejects(model.nameFrames(frames, [{ index: 1.5, name: "cup" }]), /namedFrames\[0\]\.index/);
  await assert.rejects(model.nameFrames(frames, [{ index: 1 }]), /namedFrames\[0\]\.name/);
  await assert.rejects(model.nameFrames(frames, [{ index: FRAME_COUNT, name: "cup" }]), /names frame 80/);
});

test("fit --frames clusters the clips of a .npy file, and encode gives the same rows", (context) => {
  const directory = mkdtempSync(join(tmpdir(), "coherence-"));
  context.after(() => rmSync(directory, { recursive: true }));
  const header = `{'descr': '|u1', 'fortran_order': False, 'shape': (${frames.shape}), }`.padEnd(117);
  const prefix = Buffer.from(`\x93NUMPY\x01\x00\x76\x00${header}\n`, "latin1");
  writeFileSync(join(directory, "clips.npy"), Buffer.concat([prefix, frames.data]));
  const runCommand = (line) =>
    spawnSync(process.execPath, [resolveProjectPath("lib/command.js"), ...line.split(" ")], {
      cwd: directory,
      encoding: "utf8",
    });

  assert.match(runCommand("fit clips.npy --frames --sequence-lengths 40,30").stderr, /has 80 frames/);
  assert.match(runCommand("fit clips.npy --sequence-lengths 40,40").stderr, /--frames/);
  const { status, stderr } = runCommand(
    "fit clips.npy --frames --sequence-lengths 40,40 --cluster-count 2 --steps 100",
  );
  assert.equal(status, 0, stderr);
  const rows = parseCsv(readFileSync(join(directory, "model", "embeddings.csv"), "utf8"));
  assert.deepEqual(
    rows.map(({ cluster }) => Number(cluster !== rows[0].cluster)),
    labels,
  );
  assert.deepEqual(parseCsv(runCommand("encode model clips.npy").stdout), rows);
});
