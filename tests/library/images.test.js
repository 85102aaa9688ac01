// The experiment `images`: its clusters' identity, the pad, and the user's own pictures.
import "../support/requireFreshBuild.js";
import assert from "node:assert/strict";
import { test } from "node:test";
import { createRun, loadRun } from "coherence-playground";
import { getView, readImageMap } from "./claims/assertions.js";

const SIDE = 16;
const PATTERNS = { columns: (x) => x % 4 < 2, rows: (_, y) => y % 4 < 2, disc: (x, y) => Math.hypot(x - 8, y - 8) < 5 };
/** The patterns have one framing, and invariance to cropping would take more steps to learn. */
const FAST_SETTINGS = { clusters: 3, steps: 60, width: 4, batch: 32, colourCrop: false };

/** Returns `count` colour pictures of the patterns in rotation, each with its own tint and noise. */
function createPictures(count, { hasLabels = true } = {}) {
  let state = 1;
  const sampleUniform = () => {
    state = (state * 48271) % 2147483647;
    return state / 2147483647;
  };
  const labels = Array.from({ length: count }, (_, index) => Object.keys(PATTERNS)[index % 3]);
  const pixels = labels.flatMap((label) => {
    const tint = Array.from({ length: 3 }, () => 140 + 40 * sampleUniform());
    return Array.from({ length: SIDE * SIDE }, (_, pixel) => {
      const isLit = PATTERNS[label](pixel % SIDE, Math.floor(pixel / SIDE));
      return tint.map((value) => (isLit ? value : 20) + 60 * sampleUniform());
    }).flat();
  });
  const names = labels.map((label, index) => `${label}/${index}.png`);
  return { side: SIDE, channelCount: 3, data: Uint8Array.from(pixels), names, labels: hasLabels ? labels : [] };
}

async function trainOnPictures(pictures, settings = {}) {
  const run = await createRun("images", { ...FAST_SETTINGS, ...settings }, { data: { pictures } });
  await run.train();
  return run;
}

async function readCsvRows(run) {
  const text = new TextDecoder().decode(await run.export("clusters.csv"));
  return text
    .trimEnd()
    .split("\n")
    .map((line) => line.split(","));
}

test("digits keep their clusters and positions late in training, and a written 1 lands among the ones", async () => {
  const run = await createRun("images", { steps: 200, cases: 1500 });
  await run.train({ steps: 170 });
  const earlier = readImageMap(await run.snapshot());
  await run.train();
  await run.setTest({ pad: "_gIgYgog4" });
  const { clusters, positions, classes, query } = readImageMap(await run.snapshot());

  const stableCount = clusters.filter((cluster, point) => cluster === earlier.clusters[point]).length;
  assert.ok(stableCount > 0.75 * clusters.length, `${stableCount} points kept their cluster`);
  const shifts = positions.map((value, index) => Math.abs(value - earlier.positions[index])).sort((a, b) => a - b);
  assert.ok(shifts[shifts.length / 2] < 0.1, `the median shift is ${shifts[shifts.length / 2]}`);
  assert.ok(positions.every((value) => Math.abs(value) <= 1));
  assert.deepEqual(new Set(query.neighbours.map((point) => classes[point])), new Set([1]));
  run.dispose();
});

test("labels score the clusters of pictures, and do not change them", async () => {
  const labelled = await trainOnPictures(createPictures(200));
  const unlabelled = await trainOnPictures(createPictures(200, { hasLabels: false }));
  assert.deepEqual(await readCsvRows(unlabelled), await readCsvRows(labelled));

  const { score, probe, chance } = await labelled.metrics();
  assert.deepEqual([score, probe, chance], [1, 1, 67 / 200]);
  assert.equal((await labelled.snapshot()).notice, undefined);
  const { scoreLabel, given, panels } = await unlabelled.snapshot();
  assert.match(scoreLabel, /silhouette/);
  assert.match(given, /no labels/);
  assert.ok(!panels.some(({ id }) => id === "confusion"));
  for (const run of [labelled, unlabelled]) run.dispose();
});

test("the CSV has every picture in order, with the page's clusters and names, and no formula", async () => {
  const pictures = createPictures(1100);
  pictures.names[0] = "=cmd.png";
  const run = await createRun("images", FAST_SETTINGS, { data: { pictures } });
  await run.train({ steps: 50 });
  await run.setTest({ names: JSON.stringify(["", "@home"]) });

  const [header, ...rows] = await readCsvRows(run);
  assert.deepEqual(header.slice(0, 4), ["file", "cluster", "name", "embedding1"]);
  assert.deepEqual(
    rows.map(([file]) => file),
    pictures.names.with(0, "'=cmd.png"),
  );
  const { imageNumbers, clusters } = readImageMap(await run.snapshot());
  assert.deepEqual(
    imageNumbers.map((number) => rows[number - 1].slice(1, 3)),
    clusters.map((cluster) => [String(cluster), ["Cluster A", "'@home", "Cluster C"][cluster]]),
  );
  run.dispose();
});

test("a name that is tied to an image names that image's cluster under any seed", async () => {
  const pictures = createPictures(60);
  const names = JSON.stringify(pictures.labels.slice(0, 3).map((label, index) => [label, index + 1]));
  for (const seed of [1, 2, 3]) {
    const run = await trainOnPictures(pictures, { seed, names });
    const [, ...rows] = await readCsvRows(run);
    assert.deepEqual(
      rows.map(([, , name]) => name),
      pictures.labels,
    );
    run.dispose();
  }
});

test("the pictures most like one are of its pattern", async () => {
  const run = await trainOnPictures(createPictures(60));
  await run.setTest({ shown: 3 });
  const [query, nearest] = getView(await run.snapshot(), "neighbours").rows;
  assert.deepEqual(query.names, ["disc/2.png"]);
  assert.deepEqual(new Set(nearest.names.map((name) => name.split("/")[0])), new Set(["disc"]));
  assert.ok(!nearest.names.includes("disc/2.png"));
  run.dispose();
});

test("a saved run holds its pictures, a checkpoint does not, and both resume to the same bits", async () => {
  const pictures = createPictures(400);
  const uninterrupted = await trainOnPictures(pictures);
  const paused = await createRun("images", FAST_SETTINGS, { data: { pictures } });
  await paused.train({ steps: 25 });
  await paused.snapshot();
  const [saved, { saved: checkpoint }] = [await paused.save(), await paused.checkpoint()];
  assert.ok(saved.length - checkpoint.length > pictures.data.length);

  for (const resumed of [await loadRun(saved), await loadRun(checkpoint, { data: { pictures } })]) {
    await resumed.train();
    assert.deepEqual(await resumed.save(), await uninterrupted.save());
    resumed.dispose();
  }
  for (const data of [{}, { pictures: createPictures(399) }]) {
    await assert.rejects(loadRun(checkpoint, { data }), /needs the "pictures" that it was trained on/);
  }
  for (const run of [uninterrupted, paused]) run.dispose();
});

test("identical pictures give finite results", async () => {
  const pictures = createPictures(20);
  const run = await trainOnPictures({ ...pictures, data: pictures.data.fill(7) }, { steps: 5 });
  const snapshot = await run.snapshot();
  assert.ok([...Object.values(snapshot.metrics), ...readImageMap(snapshot).positions].every(Number.isFinite));
  run.dispose();
});

test("invalid pictures are rejected with the cause", async () => {
  const pictures = createPictures(20);
  for (const [invalid, settings, expected] of [
    [createPictures(19), {}, /20 to 50000 pictures, and there are 19/],
    [{ ...pictures, side: 15 }, {}, /bytes of data for each name/],
    [{ ...pictures, labels: ["a"] }, {}, /one label for each name/],
    [pictures, { clusters: 17 }, /"clusters" must be at most the 16 training images/],
  ]) {
    await assert.rejects(createRun("images", settings, { data: { pictures: invalid } }), expected);
  }
});

test("a resumed run exports the same model file as the original", async () => {
  const run = await createRun("images", { cases: 100, steps: 10, width: 2, batch: 16 });
  await run.train();
  const resumedRun = await loadRun(await run.save());
  assert.deepEqual(await resumedRun.export("model.safetensors"), await run.export("model.safetensors"));
  for (const finishedRun of [run, resumedRun]) finishedRun.dispose();
});
