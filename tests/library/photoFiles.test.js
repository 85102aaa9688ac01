// Photographs as files, in the library and on the command line.
import "../support/requireFreshBuild.js";
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { createRun, decodeImage, decodeStereoFile } from "coherence-playground";
import { parseCsv } from "../support/csv.js";
import { resolveProjectPath } from "../support/files.js";

const readPhoto = (name) => readFileSync(resolveProjectPath(`tests/fixtures/photos/${name}`));
/** Written by Pillow: the motorcycle at 185 x 125, tinted, with its right image 12 px to the right and 3 px down. */
const MPO = readPhoto("motorcycle.mpo");
const SECOND_IMAGE_OFFSET = MPO.lastIndexOf(Buffer.from("ffd8ff", "hex"));
const [LEFT_JPEG, RIGHT_JPEG] = [MPO.subarray(0, SECOND_IMAGE_OFFSET), MPO.subarray(SECOND_IMAGE_OFFSET)];
const FAST_SETTINGS = ["steps=300", "cases=3000"];

/** Returns a function that runs the command in a temporary directory with `files`, and that directory. */
function prepareCommand(context, files) {
  const directory = mkdtempSync(join(tmpdir(), "coherence-photos-"));
  context.after(() => rmSync(directory, { recursive: true }));
  for (const [name, bytes] of Object.entries(files)) writeFileSync(join(directory, name), bytes);
  const runCommand = (...args) =>
    spawnSync(process.execPath, [resolveProjectPath("lib/command.js"), ...args], { cwd: directory, encoding: "utf8" });
  return { runCommand, directory };
}

function insertSegment(jpeg, contents) {
  const header = Buffer.from([0xff, 0xe1, (contents.length + 2) >> 8, (contents.length + 2) & 255]);
  return Buffer.concat([jpeg.subarray(0, 2), header, Buffer.from(contents), jpeg.subarray(2)]);
}

test("an MPO file gives both images, also with padding and a thumbnail, but a gain map is not one", async () => {
  const expected = { left: await decodeImage(LEFT_JPEG), right: await decodeImage(RIGHT_JPEG) };
  assert.deepEqual([expected.left.width, expected.left.height, expected.left.data.length], [185, 125, 185 * 125 * 3]);
  assert.deepEqual(await decodeStereoFile(MPO), expected);
  const padded = Buffer.concat([insertSegment(LEFT_JPEG, RIGHT_JPEG), Buffer.alloc(99), RIGHT_JPEG]);
  assert.deepEqual(await decodeStereoFile(padded), expected);
  const withGainMap = Buffer.concat([LEFT_JPEG, insertSegment(RIGHT_JPEG, 'hdrgm:Version="1.0"')]);
  assert.deepEqual(await decodeStereoFile(withGainMap), { sideBySide: expected.left });
});

test("a JPS file has its left image in its right half", async () => {
  const { data } = await decodeImage(LEFT_JPEG);
  const { left, right } = await decodeStereoFile(LEFT_JPEG, "PAIR.JPS");
  assert.deepEqual(
    [left.width, left.data.slice(0, 3), right.data.slice(0, 3)],
    [92, data.slice(279, 282), data.slice(0, 3)],
  );
});

test("decodeImage crops to a square, and rejects an invalid file or option", async () => {
  const { width, height, data } = await decodeImage(MPO, { side: 8, channelCount: 1 });
  assert.deepEqual([width, height, data.length], [8, 8, 64]);
  await assert.rejects(decodeImage(LEFT_JPEG.subarray(0, -99)), /truncated/);
  await assert.rejects(decodeImage(Buffer.from("text")), /not a JPEG, PNG or WebP/);
  await assert.rejects(decodeImage(MPO, { channelCount: 1 }), /"side" must be an integer/);
  await assert.rejects(decodeStereoFile(LEFT_JPEG, "a.mpo"), /no second image/);
  await assert.rejects(decodeStereoFile(MPO.subarray(0, -99), "a.mpo"), /truncated/);
});

test("RGBA from a canvas gives the run of its RGB", async () => {
  const data = await decodeStereoFile(MPO);
  const toRgba = ({ width, height, data }) => ({
    ...{ width, height },
    data: Uint8ClampedArray.from({ length: 4 * width * height }, (_, index) =>
      index % 4 === 3 ? 255 : data[index - (index >> 2)],
    ),
  });
  const run = await createRun(
    "photos",
    { cases: 100 },
    { data: { left: toRgba(data.left), right: toRgba(data.right) } },
  );
  assert.deepEqual((await run.setup()).data, data);
  run.dispose();
});

test("depth writes the same files from an MPO file and from its images, and overwrites nothing", (context) => {
  const files = { "pair.mpo": MPO, "a.jpg": LEFT_JPEG, "b.jpg": RIGHT_JPEG };
  const { runCommand, directory } = prepareCommand(context, files);
  const { status, stdout, stderr } = runCommand("depth", "pair.mpo", ...FAST_SETTINGS, "--out", "one");
  assert.deepEqual([status, stderr], [0, ""]);
  assert.match(stdout, /Eye order: as given\nAlignment: offset (2\.9|3\.[01]) px/);
  assert.deepEqual(readdirSync(join(directory, "one")), ["disparity.pfm", "disparity.png", "points.ply"]);
  runCommand("depth", "a.jpg", "b.jpg", ...FAST_SETTINGS, "--out", "two");
  assert.deepEqual(...["one", "two"].map((name) => readFileSync(join(directory, name, "disparity.pfm"))));
  assert.match(runCommand("depth", "pair.mpo", "--out", "one").stderr, /already exists/);
  assert.match(runCommand("depth", "pair.mpo", "b.jpg", "--out", "three").stderr, /pair.mpo holds both images/);
});

test("run takes photographs, and reports a reversed pair", (context) => {
  const { runCommand } = prepareCommand(context, { "a.jpg": LEFT_JPEG, "b.jpg": RIGHT_JPEG });
  const { stdout } = runCommand("run", "photos", ...FAST_SETTINGS, "--data", "left=b.jpg", "--data", "right=a.jpg");
  const [{ score, reversed, searchMin }] = parseCsv(stdout);
  assert.ok(score > 0.8 && reversed === "1" && searchMin < -9, stdout);
});
