// The experiment `video`: its inputs, scores, names and saved runs.
import "../support/requireFreshBuild.js";
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { createRun, loadModel, loadRun } from "coherence-playground";
import { resolveProjectPath } from "../support/files.js";
import { parseSavedRun } from "../support/savedRun.js";
import { createFrameArray, renderClip } from "../support/video.js";
import { getView } from "./claims/assertions.js";

const SETTINGS = { steps: 10, width: 2, batch: 16 };
const CLIP_LENGTH = 30;
const FRAME_BYTE_COUNT = 32 * 32 * 3;
const frames = createFrameArray(CLIP_LENGTH);
const labels = Array.from({ length: 3 * CLIP_LENGTH }, (_, index) => Math.floor(index / CLIP_LENGTH));

/** Creates a run that is disposed of after the test. */
async function createVideoRun(context, settings, input = frames) {
  const run = await createRun("video", { ...SETTINGS, ...settings }, { data: { frames: input } });
  context.after(() => run.dispose());
  return run;
}

const readTimeline = async (run) => getView(await run.snapshot(), "timeline");
const readWeights = async (run) => parseSavedRun((await run.checkpoint()).saved).getTensorBytes("weights");

test("frames of any size and type are cropped to the same 32 x 32 RGB", async (context) => {
  const readFrames = async (input) => (await (await createVideoRun(context, {}, input)).setup()).data.frames;
  const expected = await readFrames(frames);
  assert.deepEqual(expected.data, frames.data);
  assert.deepEqual([...new Set(expected.names)], ["Clip 1", "Clip 2", "Clip 3"]);
  assert.deepEqual(await readFrames(createFrameArray(CLIP_LENGTH, 48, 32)), expected);
  assert.deepEqual(
    await readFrames({ ...frames, data: Float32Array.from(frames.data, (byte) => byte / 255) }),
    expected,
  );

  const grey = frames.data.filter((_, index) => index % 3 === 0);
  const { data } = await readFrames({ data: grey, shape: frames.shape.slice(0, 3) });
  assert.deepEqual(
    data,
    frames.data.map((_, index) => grey[Math.floor(index / 3)]),
  );
});

test("invalid frames are rejected with their cause", async () => {
  for (const [changes, expected] of [
    [{ sequenceLengths: [30, 30] }, /sum to 60, but "frames" has 90/],
    [{ sequenceLengths: [100, -10] }, /sequenceLengths\[0\]/],
    [{ sequenceLengths: Array(9).fill(10) }, /longest clip has 10 frames/],
    [{ shape: [90, 3072] }, /\[count, height, width\]/],
    [{ shape: [92_160, 1, 1, 3], sequenceLengths: undefined }, /the limit is 18000/],
    [{ labels: [1, 2] }, /There are 2 "labels"/],
    [{ labels: labels.map(() => "same") }, /2 to 100 distinct labels, not 1/],
    [{ labels: labels.with(0, "rare") }, /"rare" has 1 frames/],
    [{ lengths: [90] }, /no option "lengths"/],
  ]) {
    await assert.rejects(createRun("video", SETTINGS, { data: { frames: { ...frames, ...changes } } }), expected);
  }
  await assert.rejects(createRun("video", SETTINGS, { data: { frames: "text" } }), /must be frames/);
});

for (const [name, input] of Object.entries({ unlabelled: frames, labelled: { ...frames, labels } })) {
  test(`training does not see the held-out frames of ${name} clips`, async (context) => {
    // Without labels, the automatic lag and the cuts are found from all frames.
    const settings = { baseline: false, ...(!input.labels && { lag: 8, cuts: false }) };
    const run = await createVideoRun(context, settings, input);
    const { heldOutIndices } = await readTimeline(run);
    const expected = input.labels ? (index) => index % 30 >= 18 : (index) => index % 15 >= 12;
    assert.deepEqual([...heldOutIndices], [...labels.keys()].filter(expected));
    const data = frames.data.slice();
    for (const index of heldOutIndices) data.fill(index, index * FRAME_BYTE_COUNT, (index + 1) * FRAME_BYTE_COUNT);
    const otherRun = await createVideoRun(context, settings, { ...input, data });
    const [result, otherResult] = await Promise.all([run.train(), otherRun.train()]);
    assert.notEqual(result.score, otherResult.score);
    assert.deepEqual(await readWeights(run), await readWeights(otherRun));
  });
}

test("without labels, each clip has its own held-out blocks", async (context) => {
  const run = await createVideoRun(context, {}, { ...frames, sequenceLengths: [69, 1, 20] });
  const expected = [20, 21, 22, 23, 24, 45, 46, 47, 48, 49, 78, 79, 88, 89];
  assert.deepEqual([...(await readTimeline(run)).heldOutIndices], expected);
});

test("the second network trains after the first, and equals a run with a lag of 0", async (context) => {
  const run = await createVideoRun(context, { clipLabels: true });
  const firstResult = await run.train({ steps: 10 });
  const firstWeights = await readWeights(run);
  assert.equal(firstResult.augmentationAlone, undefined);
  assert.equal(firstResult.chance, 1 / 3);
  const result = await run.train();
  assert.equal(result.step, 20);
  assert.deepEqual(await readWeights(run), firstWeights);
  const control = await createVideoRun(context, { clipLabels: true, lag: 0, baseline: false });
  assert.equal(result.augmentationAlone, (await control.train()).score);
});

test("a saved run holds the frames once, and resumes to the bit in each stage", async (context) => {
  const run = await createVideoRun(context, {});
  const checkpoints = [];
  for (const steps of [3, 7, 4, 9]) {
    await run.train({ steps });
    checkpoints.push((await run.checkpoint()).saved);
  }
  const saved = await run.save();
  const extraByteCount = saved.length - checkpoints.at(-1).length;
  assert.ok(extraByteCount > frames.data.length && extraByteCount < 1.1 * frames.data.length);
  await assert.rejects(loadRun(checkpoints[0]), /needs the "frames"/);

  await run.train({ steps: 2 });
  const expected = Buffer.from(await run.save());
  const copies = [loadRun(saved), ...checkpoints.map((bytes) => loadRun(bytes, { data: { frames } }))];
  for (const copy of await Promise.all(copies)) {
    await copy.train({ steps: 25 - (await copy.metrics()).step });
    assert.ok(expected.equals(await copy.save()));
    copy.dispose();
  }
});

test("named frames give a recogniser, which the exported model has too", async (context) => {
  const run = await createVideoRun(context, { steps: 60, width: 4, baseline: false });
  await run.train();
  const { inputs } = await run.sample(1);
  assert.deepEqual(await run.predict(inputs), [[-1, 0, -1]]);
  await run.setTest({ names: JSON.stringify({ 65: "post", 5: "disc", 35: "bar", 36: "bar" }) });

  // New frames of each shape, and one of none.
  const clips = [0, 1, 2].map((shapeIndex) => renderClip(shapeIndex, 7).subarray(-FRAME_BYTE_COUNT));
  const checkerboard = new Uint8Array(FRAME_BYTE_COUNT).map(
    (_, index) => 255 * ((index / 12 + ((index / 384) | 0)) & 1),
  );
  const data = new Uint8Array(Buffer.concat([...clips, checkerboard]));
  const predictions = await run.predict({ data: Array.from(data, (byte) => byte / 255), shape: [4, FRAME_BYTE_COUNT] });
  assert.deepEqual(
    predictions.map(([nameIndex]) => nameIndex),
    [0, 1, 2, -1],
  );

  const model = await loadModel(await run.export("model.safetensors"));
  assert.deepEqual(model.frameNames, ["disc", "bar", "post"]);
  assert.equal((await run.metrics()).step, 60);
});

test("a name with a checksum follows its frame, and an invalid name is reported", async (context) => {
  const { frameChecksums } = await readTimeline(await createVideoRun(context, {}));
  const names = JSON.stringify({ [`6@${frameChecksums[5]}`]: "disc", [`36@${frameChecksums[35]}`]: "bar" });
  const run = await createVideoRun(
    context,
    { names },
    { data: renderClip(1, CLIP_LENGTH), shape: [CLIP_LENGTH, 32, 32, 3] },
  );
  assert.deepEqual(
    (await readTimeline(run)).namedFrames.map(({ index, name }) => [index, name]),
    [[5, "bar"]],
  );
  for (const [names, expected] of [
    ["mug", /must be a JSON object/],
    ['{"31":"mug"}', /“31” is not the number of a frame, from 1 to 30/],
  ]) {
    await run.setTest({ names });
    assert.match((await run.snapshot()).notice, expected);
  }
});

test("the command line reads exported frames, as one clip or as a directory of clips", async (context) => {
  const directory = mkdtempSync(join(tmpdir(), "clips-"));
  context.after(() => rmSync(directory, { recursive: true }));
  for (const shapeIndex of [0, 1, 2]) {
    const run = await createVideoRun(
      context,
      {},
      { data: renderClip(shapeIndex, CLIP_LENGTH), shape: [CLIP_LENGTH, 32, 32, 3] },
    );
    writeFileSync(join(directory, `${9 + shapeIndex}.npy`), await run.export("frames.npy"));
  }
  const settings = Object.entries(SETTINGS).map((entry) => entry.join("="));
  const runCommand = (path) => {
    const args = [resolveProjectPath("lib/command.js"), "run", "video", ...settings, "--data", `frames=${path}`];
    return spawnSync(process.execPath, args, { encoding: "utf8" });
  };
  const { objective } = await (await createVideoRun(context, {})).train();
  assert.ok(runCommand(directory).stdout.includes(String(objective)));
  assert.equal(runCommand(join(directory, "9.npy")).status, 0);
  writeFileSync(join(directory, "12.npy"), "text");
  assert.match(runCommand(directory).stderr, /12\.npy: .*not a valid \.npy file/);
});
