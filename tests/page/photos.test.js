// A user's photographs, from the upload to the saved depth map.
import { readFileSync } from "node:fs";
import { resolveProjectPath } from "../support/files.js";
import { SELECTORS } from "./support/app.js";
import { expect, test } from "./support/fixtures.js";

const uploadFile = (page, label, name, buffer) =>
  page
    .locator(SELECTORS.fileDropTarget, { hasText: label })
    .locator("input")
    .setInputFiles({ name, mimeType: "", buffer });

const readPngSize = (bytes) => [bytes.readUInt32BE(16), bytes.readUInt32BE(20)];

/** Returns a JPEG of the motorcycle's `views` side by side, each scaled to `width` by `height` pixels. */
async function createJpeg(page, views, width, height) {
  const files = views.map((view) => readFileSync(resolveProjectPath(`data/motorcycle-${view}.png`), "base64"));
  const encodeJpeg = async ([files, width, height]) => {
    const canvas = Object.assign(document.createElement("canvas"), { width: files.length * width, height });
    for (const [index, file] of files.entries()) {
      const bitmap = await createImageBitmap(new Blob([Uint8Array.from(atob(file), (byte) => byte.charCodeAt(0))]));
      canvas.getContext("2d").drawImage(bitmap, index * width, 0, width, height);
    }
    return canvas.toDataURL("image/jpeg").split(",")[1];
  };
  return Buffer.from(await page.evaluate(encodeJpeg, [files, width, height]), "base64");
}

/** Inserts the Exif tag of a portrait photograph from a phone: orientation 6, a quarter turn clockwise. */
function addPortraitOrientation(jpeg) {
  const exif = "ffe10022 457869660000 4d4d002a00000008 0001 011200030000000100060000 00000000";
  return Buffer.concat([jpeg.subarray(0, 2), Buffer.from(exif.replaceAll(" ", ""), "hex"), jpeg.subarray(2)]);
}

test.beforeEach(({ app }) => app.open("#/photos"));

test("a side-by-side image trains, and its depth map is saved", async ({ app, page }) => {
  await uploadFile(page, "side by side", "both.jpg", await createJpeg(page, ["left", "right"], 370, 250));
  await expect(app.getPanel("left")).toContainText("370 × 250 px");
  await app.waitForReady();
  await app.train();
  const score = await app.readScore();
  expect(score).toBeGreaterThan(0.5);
  const { name, buffer } = await app.downloadWithButton("Save as PNG");
  expect(name).toBe("depth.png");
  expect(readPngSize(buffer)).toEqual([370, 250]);

  await app.reload();
  await expect(app.getPanel("left")).toContainText("370 × 250 px");
  expect(await app.readScore()).toBe(score);
});

test("one photograph is not trained on, and an untrained depth map is not saved", async ({ app, page }) => {
  await expect(app.getButton("Save as PNG")).toBeDisabled();
  await uploadFile(page, "Left photo", "left.jpg", await createJpeg(page, ["left"], 185, 125));
  await expect(page.getByText("Now add the other image")).toBeVisible();
  await app.getButton("Train").click();
  await expect(app.alert).toContainText("nothing to train on yet");
  await expect(app.score).not.toBeAttached();
  await uploadFile(page, "Right photo", "right.jpg", await createJpeg(page, ["right"], 185, 125));
  await expect(app.getPanel("left")).toContainText("185 × 125 px");
  await expect(app.alert).toHaveCount(0);
});

test("photographs chosen in quick succession both load, as does a pair of another size", async ({ app, page }) => {
  const createPair = (...size) => Promise.all(["left", "right"].map((view) => createJpeg(page, [view], ...size)));
  const [left, right] = await createPair(370, 250);
  const [smallLeft, smallRight] = await createPair(185, 125);
  // The first decode ends only after the second file has been chosen.
  await page.evaluate(() => {
    const { promise, resolve } = Promise.withResolvers();
    const decode = createImageBitmap;
    globalThis.resumeDecoding = resolve;
    globalThis.createImageBitmap = (...args) => promise.then(() => decode(...args));
  });
  await uploadFile(page, "Left photo", "left.jpg", left);
  await uploadFile(page, "Right photo", "right.jpg", right);
  await page.evaluate(() => globalThis.resumeDecoding());
  await expect(app.getPanel("left")).toContainText("370 × 250 px");

  await uploadFile(page, "Right photo", "right2.jpg", smallRight);
  await expect(page.getByText("Unloaded left.jpg and right.jpg.")).toBeVisible();
  await uploadFile(page, "Left photo", "left2.jpg", smallLeft);
  await expect(app.getPanel("left")).toContainText("185 × 125 px");
  await expect(app.alert).toHaveCount(0);
});

test("a phone's photographs are rotated and scaled down, and invalid files are rejected", async ({ app, page }) => {
  const left = await createJpeg(page, ["left"], 4032, 3024);
  const right = await createJpeg(page, ["right"], 4032, 3024);
  await uploadFile(page, "Left photo", "notes.jpg", Buffer.from("not an image"));
  await expect(app.alert).toContainText("notes.jpg was not loaded. It is not an image");
  await uploadFile(page, "Left photo", "left.jpg", addPortraitOrientation(left));
  await expect(page.getByText("Now add the other image")).toBeVisible();
  await uploadFile(page, "Right photo", "right.jpg", right);
  await expect(app.alert).toContainText("the left image is 3024 x 4032 and the right is 4032 x 3024");
  await uploadFile(page, "Right photo", "right.jpg", addPortraitOrientation(right));
  await expect(app.getPanel("left")).toContainText("Scaled to 600 × 800 px");
});

const uploadFixture = (page, label, name) =>
  uploadFile(page, label, name, readFileSync(resolveProjectPath(`tests/fixtures/photos/${name}`)));

test("an MPO file is aligned, and its scene turns by dragging and by keyboard", async ({ app, page }) => {
  await uploadFixture(page, "Left photo", "motorcycle.mpo");
  await expect(app.getPanel("left")).toContainText("185 × 125 px");
  await expect(app.getPanel("alignment")).toContainText(/(2\.9|3\.[01]) px/);
  await app.waitForReady();
  await app.train();
  expect(await app.readScore()).toBeGreaterThan(0.8);
  const { buffer } = await app.downloadWithButton("PLY point cloud");
  expect(buffer.toString("latin1", 0, 3)).toBe("ply");

  const canvas = app.getPanel("scene").locator("canvas");
  const readScene = () => canvas.evaluate((element) => element.toDataURL());
  await app.waitForEffects();
  const initialScene = await readScene();
  await canvas.dragTo(canvas, { sourcePosition: { x: 20, y: 20 }, targetPosition: { x: 80, y: 30 } });
  await expect.poll(readScene).not.toBe(initialScene);
  await canvas.press("Home");
  await expect.poll(readScene).toBe(initialScene);
  await canvas.press("ArrowLeft");
  await expect.poll(readScene).not.toBe(initialScene);
});

test("a cross-eyed 10-bit pair is swapped, and one click swaps it back", async ({ app, page }) => {
  await uploadFixture(page, "side by side", "crossed-10-bit.png");
  await expect(app.getPanel("alignment")).toContainText("Eye order: swapped. The occlusions agree.");
  await app.getButton("Swap left and right").click();
  await expect(app.getPanel("alignment")).toContainText("Eye order: as given. The occlusions disagree.");
  await expect(page.locator(SELECTORS.scoreboard)).toContainText("near and far are inverted");
});
