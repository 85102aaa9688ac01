// The camera, video files, the timeline and the recogniser.
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { loadRun } from "coherence-playground";
import { findChromium } from "../../scripts/setup/browsers.ts";
import { readProjectFile } from "../support/files.js";
import { encodeY4m, renderClip } from "../support/video.js";
import { test as base, expect } from "./support/fixtures.js";

const LINK = "#/video?objects=2&dwell=8&steps=10&width=2&batch=16&baseline=false";
const [WIDTH, HEIGHT] = [96, 64];
const FRAME_BYTE_COUNT = 32 * 32 * 3;

/** Chromium's fake camera plays a red disc in a loop. */
const test = base.extend({
  launchOptions: [
    async ({ launchOptions }, use) => {
      const directory = mkdtempSync(join(tmpdir(), "camera-"));
      const path = join(directory, "camera.y4m");
      writeFileSync(path, encodeY4m(renderClip(0, 30, WIDTH, HEIGHT), WIDTH, HEIGHT));
      const flags = ["--use-fake-device-for-media-stream", `--use-file-for-fake-video-capture=${path}`];
      // The headless shell has no camera permission.
      await use({ executablePath: findChromium(), args: [...launchOptions.args, ...flags] });
      rmSync(directory, { recursive: true });
    },
    { scope: "worker" },
  ],
});

// Keeps every track that the browser gives the page.
test.beforeEach(({ context }) =>
  context.addInitScript(() => {
    // A new page starts as about:blank, which has no camera API.
    if (!isSecureContext) return;
    const { getUserMedia } = MediaDevices.prototype;
    globalThis.cameraTracks = [];
    MediaDevices.prototype.getUserMedia = async function (constraints) {
      const stream = await getUserMedia.call(this, constraints);
      globalThis.cameraTracks.push(...stream.getTracks());
      return stream;
    };
  }),
);

const expectTrackStates = (page, expected) =>
  expect.poll(() => page.evaluate(() => cameraTracks.map(({ readyState }) => readyState))).toEqual(expected);
const getClips = (app) => app.root.getByRole("list", { name: "Clips" }).getByRole("listitem");
const getRecognisedName = (app) => app.root.getByLabel("Recognised object");

/** Describes each entry in IndexedDB: the names of its clips, or "checkpoint". */
const readStorage = (page) =>
  page.evaluate(async () => {
    const waitForResult = (request) => new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
    const database = await waitForResult(indexedDB.open(`coherence-playground ${location.pathname}`));
    const values = await waitForResult(database.transaction("work").objectStore("work").getAll());
    database.close();
    return values.map((value) => (value.frames ? [...new Set(value.frames.datum.names)].join() : "checkpoint"));
  });

async function readSavedFrames(app) {
  const run = await loadRun((await app.saveRun()).buffer);
  const { data } = await run.setup();
  run.dispose();
  return data.frames;
}

/** Encodes a clip of 3 seconds at 30 frames a second in a page of the site's origin, and returns the file. */
async function encodeClip({ page }, name, shapeIndex, { rotation = 0, isStreamed = false } = {}) {
  const encoderPage = await page.context().newPage();
  const library = readProjectFile("node_modules/mediabunny/dist/bundles/mediabunny.min.mjs");
  await encoderPage.route("**/encoder.html", (route) => route.fulfill({ contentType: "text/html", body: "" }));
  await encoderPage.route("**/library.js", (route) => route.fulfill({ contentType: "text/javascript", body: library }));
  await encoderPage.goto("encoder.html");
  const rgb = Buffer.from(renderClip(shapeIndex, 90, WIDTH, HEIGHT)).toString("base64");
  const bytes = await encoderPage.evaluate(
    async ({ rgb, width, height, rotation, isStreamed }) => {
      const { BufferTarget, Mp4OutputFormat, Output, VideoSample, VideoSampleSource, WebMOutputFormat } = await import(
        "./library.js"
      );
      // Like MediaRecorder's, a streamed file states no duration and has no index.
      const format = isStreamed ? new WebMOutputFormat({ appendOnly: true }) : new Mp4OutputFormat();
      const output = new Output({ format, target: new BufferTarget() });
      const source = new VideoSampleSource({ codec: "vp9", bitrate: 200_000 });
      output.addVideoTrack(source, { rotation });
      await output.start();
      const pixels = Uint8Array.fromBase64(rgb);
      for (let frame = 0; frame < pixels.length / (3 * width * height); frame++) {
        const getByte = (_, index) => pixels[3 * (frame * width * height + (index >> 2)) + (index & 3)];
        const rgbx = new Uint8Array(4 * width * height).map(getByte);
        const layout = { format: "RGBX", codedWidth: width, codedHeight: height };
        const sample = new VideoSample(rgbx, { ...layout, timestamp: frame / 30, duration: 1 / 30 });
        await source.add(sample);
        sample.close();
      }
      await output.finalize();
      return new Uint8Array(output.target.buffer).toBase64();
    },
    { rgb, width: WIDTH, height: HEIGHT, rotation, isStreamed },
  );
  await encoderPage.close();
  return { name, mimeType: "application/octet-stream", buffer: Buffer.from(bytes, "base64") };
}

async function dropFiles(app, files) {
  const entries = files.map(({ name, buffer }) => [name, buffer.toString("base64")]);
  await app.root.getByRole("group", { name: "Your video" }).evaluate((target, entries) => {
    const dataTransfer = new DataTransfer();
    for (const [name, bytes] of entries) dataTransfer.items.add(new File([Uint8Array.fromBase64(bytes)], name));
    target.dispatchEvent(new DragEvent("drop", { dataTransfer }));
  }, entries);
}

/** Starts a recording, and waits until it has at least `seconds`, which is less than 10. */
async function recordUntil(app, seconds) {
  await app.getButton("Record").click();
  await expect(app.dialog).toContainText(new RegExp(`Recording 0:(0[${seconds}-9]|[1-5])`));
}

/** Selects a frame with `keys`, and names it. */
async function nameFrame(app, keys, name) {
  for (const key of [...keys, "Enter"]) await app.getSlider("Frame to name").press(key);
  await app.page.keyboard.type(name);
  await app.page.keyboard.press("Enter");
  await expect(app.getButton(`Remove the name ${name}`)).toBeVisible();
}

test("a recording and a file are learned, named and recognised live, and can be deleted", async ({
  app,
  page,
  context,
}) => {
  await context.grantPermissions(["camera"]);
  await app.open("#/video?objects=2&dwell=8&steps=60&width=4&batch=16&baseline=false");
  const file = await encodeClip(app, "bar.webm", 1, { isStreamed: true });
  await expectTrackStates(page, []);
  await recordUntil(app, 3);
  await expectTrackStates(page, ["live"]);
  await app.getButton("Stop and keep").click();
  await expectTrackStates(page, ["ended"]);
  await expect(getClips(app)).toHaveText([/Recording 1/]);
  await dropFiles(app, [file]);
  await expect(getClips(app)).toHaveText([/Recording 1/, /bar.webm\s0:03/]);
  await expect(app.getPanel("pairs")).toContainText("the cuts are a form of label");

  await app.train();
  await expect(app.root.getByText("Held-out coherence")).toBeVisible();
  await nameFrame(app, ["End"], "bar");
  await nameFrame(app, ["Home", "ArrowUp"], "<b>disc");
  await app.reload();
  expect(await app.readStep()).toBe(60);
  await app.getButton("Use the camera").click();
  await expect(app.getPanel("recogniser")).toContainText("From the camera");
  await expect(getRecognisedName(app)).toHaveText("<b>disc");
  await app.getButton("Stop the camera").click();
  await expectTrackStates(page, ["ended"]);

  await app.getButton("Delete Recording 1").click();
  await expect.poll(() => readStorage(page)).toEqual(["bar.webm"]);
  // The other name follows its frame to a new number.
  await expect(page.getByRole("list", { name: "Named frames" }).getByRole("listitem")).toHaveText([/bar/]);
  await app.getButton("Delete bar.webm").click();
  await expect.poll(() => readStorage(page)).toEqual([]);
  await expect(app.getPanel("film")).toContainText("The built-in film");
});

test("the camera is released when it is unplugged, on Discard and on navigation", async ({ app, page, context }) => {
  await context.grantPermissions(["camera"]);
  await app.open(LINK);
  await recordUntil(app, 2);
  await page.evaluate(() => cameraTracks[0].dispatchEvent(new Event("ended")));
  await app.expectOnlyAlert(/The camera was disconnected/);
  await expect(getClips(app)).toHaveCount(1);
  await expectTrackStates(page, ["ended"]);

  for (const [count, endUse] of [
    [2, () => app.getButton("Discard").click()],
    [3, () => app.setHash("#/stereogram")],
  ]) {
    await app.getButton("Record").click();
    await expectTrackStates(page, [...Array(count - 1).fill("ended"), "live"]);
    await endUse();
    await expectTrackStates(page, Array(count).fill("ended"));
  }
  await app.setHash(LINK);
  await expect(getClips(app)).toHaveCount(1);
  await app.getButton("Use the camera").click();
  await expectTrackStates(page, ["ended", "ended", "ended", "live"]);
  await app.setHash("#/");
  await expectTrackStates(page, Array(4).fill("ended"));
});

test("each failure of the camera has its own message", async ({ app, page, context }) => {
  await context.grantPermissions([]);
  await app.open(LINK);
  await app.getButton("Record").click();
  await app.expectOnlyAlert(/Access to the camera was refused/);
  await expect(app.dialog).toHaveCount(0);

  for (const [errorName, expected] of [
    ["NotFoundError", /No camera was found/],
    ["NotReadableError", /Close any other program/],
  ]) {
    await page.evaluate((name) => {
      navigator.mediaDevices.getUserMedia = () => Promise.reject(new DOMException("", name));
    }, errorName);
    await app.getButton("Record").click();
    await app.expectOnlyAlert(expected);
  }
  await app.getButton("Dismiss").click();
  await page.evaluate(() => Object.defineProperty(globalThis, "isSecureContext", { value: false }));
  await app.getButton("Use the camera").click();
  await app.expectOnlyAlert(/HTTPS/);
  await expectTrackStates(page, []);
});

test("files are turned upright and cropped, and each bad one is reported", async ({ app }) => {
  await app.open(LINK);
  const file = await encodeClip(app, "rotated.mp4", 1, { rotation: 90 });
  const otherCodec = Buffer.from(file.buffer.toString("latin1").replaceAll("vp09", "xyz1"), "latin1");
  await app.root
    .getByLabel("Choose video files")
    .setInputFiles([
      file,
      { ...file, name: "codec.mp4", buffer: otherCodec },
      { ...file, name: "notes.mp4", buffer: Buffer.from("These are notes.") },
    ]);
  await expect(app.alert.locator("p")).toHaveText([
    /codec.mp4 was not added. This browser cannot decode its codec, xyz1/,
    /notes.mp4 was not added. It is not an MP4/,
  ]);
  await app.waitForReady();
  const { data, names } = await readSavedFrames(app);
  expect(names).toEqual(Array(30).fill("rotated.mp4"));

  // Sample 0 is the middle of the first tenth of a second, and so frame 1. A clockwise turn maps a row to a column.
  const original = renderClip(1, 90).subarray(FRAME_BYTE_COUNT);
  const getExpected = (index) => {
    const [row, column] = [Math.floor(index / 96), Math.floor(index / 3) % 32];
    return original[3 * (32 * (31 - column) + row) + (index % 3)];
  };
  const errorSum = data
    .subarray(0, FRAME_BYTE_COUNT)
    .reduce((sum, byte, index) => sum + Math.abs(byte - getExpected(index)), 0);
  expect(errorSum / FRAME_BYTE_COUNT).toBeLessThan(5);
});

test("a click selects a frame, and held-out frames are recognised without a camera", async ({ app, page }) => {
  await app.open(LINK);
  await app.takeSteps(1);
  const timeline = app.getSlider("Frame to name");
  const frameCount = Number(await timeline.getAttribute("aria-valuemax"));
  const { width } = await timeline.boundingBox();
  await timeline.click({ position: { x: (width * 20.5) / frameCount, y: 10 } });
  await app.expectHash(/frame=21\b/);
  await page.keyboard.type("thing\n");
  await expect(getRecognisedName(app)).toHaveText(/^(thing|None of these)$/);
  await expect(app.getPanel("recogniser")).toContainText(/\d%/);
  expect(await app.readStep()).toBe(1);
  await app.takeSteps(1);
  await app.getSlider("Rewind").press("Home");
  await expect(app.getPanel("recogniser")).toContainText("Only the latest step");
  await app.getSlider("Rewind").press("End");
  await app.getButton("Remove the name thing").click();
  await expect(getRecognisedName(app)).toHaveCount(0);
  await expectTrackStates(page, []);

  await app.getButton("Share").click();
  await app.root.getByText("Embed in a course page").click();
  await expect(app.root.getByLabel("Code")).toHaveValue(/allow="clipboard-write; camera"/);
});
