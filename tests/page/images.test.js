// The embedding, the gallery, and a user's own pictures.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { decodeImage, loadRun } from "coherence-playground";
import { resolveProjectPath } from "../support/files.js";
import { encodePng, PICTURE_PATHS, writePictureDirectory } from "../support/pictures.js";
import { expect, PHONE, test } from "./support/fixtures.js";

const LINK = "#/images?steps=10&clusters=2&cases=100&width=2&batch=16";

const getMap = (app) => app.getPanel("embedding").getByRole("application");
const readMap = (app) => getMap(app).evaluate((canvas) => canvas.toDataURL());
const getCard = (app) => app.root.locator(".point-card");

/** Returns the collection that the page has decoded, from its saved run. */
async function readCollection(app) {
  const run = await loadRun((await app.saveRun()).buffer);
  const { data } = await run.setup();
  run.dispose();
  return data.pictures;
}

async function waitForPictures(app, name) {
  await expect(app.getButton(`Remove ${name}`)).toBeVisible();
  await app.waitForReady();
}

/** Drops `paths` from the disk, as a file manager does. */
async function dropPaths({ page }, paths) {
  const { x, y } = await page.locator(".pictures-input").boundingBox();
  const devtools = await page.context().newCDPSession(page);
  const data = { items: [], files: paths, dragOperationsMask: 1 };
  for (const type of ["dragEnter", "dragOver", "drop"]) {
    await devtools.send("Input.dispatchDragEvent", { type, x: x + 20, y: y + 10, data });
  }
}

/** Picks `count` copies of `bytes`. Without `bytes`, they are only names, since so many real files are slow to create. */
function pickCopies(app, count, bytes) {
  const pickFiles = (input, [count, bytes]) => {
    const createFile = (name) => (bytes ? new File([Uint8Array.from(bytes)], name) : { name, webkitRelativePath: "" });
    const files = Array.from({ length: count }, (_, index) => createFile(`${index}.png`));
    Object.defineProperty(input, "files", { value: files, configurable: true });
    input.dispatchEvent(new Event("change"));
  };
  return app.root.getByLabel("Choose files").evaluate(pickFiles, [count, bytes && [...bytes]]);
}

test("the embedding zooms, shows neighbours and selects a query, and clusters can be named", async ({ app, page }) => {
  await app.open(LINK);
  await app.waitForEffects();
  const map = getMap(app);
  const initialMap = await readMap(app);
  await page.getByLabel("Colour by").selectOption("True label");
  await expect(page.getByRole("group", { name: "Legend" }).getByRole("button")).toHaveText([..."0123456789"]);
  expect(await readMap(app)).not.toBe(initialMap);
  await page.getByLabel("Colour by").selectOption("Cluster");

  // The wheel zooms only with Ctrl, so that it can scroll the page.
  const isWheelCaptured = (ctrlKey) =>
    map.evaluate(
      (canvas, ctrlKey) => !canvas.dispatchEvent(new WheelEvent("wheel", { deltaY: -99, ctrlKey, cancelable: true })),
      ctrlKey,
    );
  expect(await isWheelCaptured(false)).toBe(false);
  expect(await readMap(app)).toBe(initialMap);
  expect(await isWheelCaptured(true)).toBe(true);
  await expect(app.getButton("Zoom out")).toBeEnabled();
  await map.press("Home");
  await expect.poll(() => readMap(app)).toBe(initialMap);

  await map.press("ArrowRight");
  await expect(getCard(app)).toContainText("Nearest neighbours");
  const [, imageNumber] = (await getCard(app).textContent()).match(/Image (\d+)/);
  await map.press("Enter");
  await app.expectHash(new RegExp(`shown=${imageNumber}\\b`));

  await page.getByLabel("Name of cluster").first().pressSequentially("<b>Round");
  await page.getByLabel("Name of cluster").last().pressSequentially("Thin");
  await expect(page.getByRole("group", { name: "Legend" }).getByRole("button")).toHaveText(["<b>Round", "Thin"]);

  await page.getByRole("tab", { name: "Clusters" }).press("ArrowLeft");
  await expect(app.getPanel("spectrum")).toBeVisible();

  await app.getNumberInput("Rotate: strength").fill("45");
  await page.keyboard.press("Enter");
  await app.expectHash(/rotateStrength=45/);
  await page.locator("#param-rotate").uncheck();
  await expect(app.getNumberInput("Rotate: strength")).toHaveCount(0);
});

test("the embedding turns in 3-D, and shows chosen outputs as dots", async ({ app, page }) => {
  await app.open(LINK);
  await app.waitForEffects();
  const maps = [await readMap(app)];
  const expectNewMap = async () => {
    await expect.poll(async () => maps.includes(await readMap(app))).toBe(false);
    maps.push(await readMap(app));
  };
  await app.getButton("3-D").click();
  await expect(page.getByLabel("Show", { exact: true })).toHaveValue("Principal axes");
  await expectNewMap();
  await app.dragThrough(getMap(app), [
    [0.3, 0.5],
    [0.6, 0.6],
  ]);
  await expectNewMap();
  await getMap(app).press("Shift+ArrowLeft");
  await expectNewMap();
  await getMap(app).press("Home");
  await expect.poll(() => readMap(app)).toBe(maps[1]);

  await page.getByLabel("Show", { exact: true }).selectOption("Outputs");
  await page.getByLabel("X", { exact: true }).selectOption("Output 3");
  await expect(page.getByLabel("Z", { exact: true })).toHaveValue("Output 1");
  await expectNewMap();
  await app.getButton("Pictures").click();
  await expectNewMap();
  await app.getButton("Pictures").click();
  await page.getByLabel("Show", { exact: true }).selectOption("Cluster map");
  await expect.poll(() => readMap(app)).toBe(maps[0]);
});

test("a directory is read as the library reads it, trains, and survives a reload", async ({ app, page }, testInfo) => {
  const directory = writePictureDirectory(testInfo.outputPath("stripes"));
  await app.open(LINK);
  await page.getByLabel("Choose a directory").setInputFiles(directory);
  await waitForPictures(app, "stripes");
  await page.getByText("Skipped 1 unreadable file").click();
  await expect(page.getByRole("listitem").filter({ hasText: "bars/damaged.jpg" })).toContainText("not an image");

  const collection = await readCollection(app);
  expect(collection.names).toEqual(PICTURE_PATHS);
  expect([...new Set(collection.labels)]).toEqual(["bars", "Posts"]);
  for (const [index, path] of PICTURE_PATHS.entries()) {
    const { data } = await decodeImage(readFileSync(join(directory, path)), { side: 32, channelCount: 3 });
    const errors = data.map((sample, offset) => Math.abs(sample - collection.data[index * data.length + offset]));
    expect(Math.max(...errors), path).toBeLessThanOrEqual(1);
  }

  await app.train();
  const result = await app.readResult();
  const thumbnail = app.getPanel("clusters").getByRole("button").nth(1);
  const name = await thumbnail.getAttribute("title");
  await thumbnail.click();
  await app.expectHash(new RegExp(`shown=${PICTURE_PATHS.indexOf(name) + 1}\\b`));
  await app.reload();
  await waitForPictures(app, "stripes");
  expect(await app.readResult()).toEqual(result);
  const { buffer } = await app.captureDownload(() => page.getByTitle("Saves clusters.csv").click());
  expect(String(buffer).match(/^[^,\r\n]+/gm)).toEqual(["file", ...PICTURE_PATHS]);
});

test("a dropped directory's pictures are turned upright, and resized without aliasing", async ({ app }, testInfo) => {
  const directory = writePictureDirectory(testInfo.outputPath("dropped"));
  const mpo = readFileSync(resolveProjectPath("tests/fixtures/photos/motorcycle.mpo"));
  // Orientation 6: a quarter turn clockwise.
  const exif = Buffer.from("ffe100224578696600004d4d002a00000008000101120003000000010006000000000000", "hex");
  const turnedJpeg = Buffer.concat([mpo.subarray(0, 2), exif, mpo.subarray(2)]);
  const checkerboard = encodePng(700, 517, (x, y) => [...Array(3).fill((x + y) % 2 ? 255 : 0), 255]);
  mkdirSync(join(directory, "a"));
  writeFileSync(join(directory, "a", "1.png"), checkerboard);
  writeFileSync(join(directory, "a", "2.jpg"), turnedJpeg);
  writeFileSync(join(directory, "a", "truncated.jpg"), mpo.subarray(0, 4000));

  await app.open(LINK);
  await dropPaths(app, [directory]);
  await waitForPictures(app, "dropped");
  const { names, data } = await readCollection(app);
  expect(names).toEqual(["a/1.png", "a/2.jpg", ...PICTURE_PATHS]);
  const { data: expected } = await decodeImage(turnedJpeg, { side: 32, channelCount: 3 });
  expect(data.subarray(0, expected.length).filter((sample) => Math.abs(sample - 127.5) > 1)).toHaveLength(0);
  expect(expected.filter((sample, offset) => Math.abs(sample - data[expected.length + offset]) > 4)).toHaveLength(0);
});

test("too many or too few pictures are rejected, and reading can be cancelled", async ({ app, page }) => {
  const png = encodePng(2, 2, (x) => [99 * x, 0, 0, 255]);
  await app.open(LINK);
  await pickCopies(app, 50_001);
  await app.expectOnlyAlert(/more than 50,000 pictures/);
  await pickCopies(app, 3, png);
  await app.expectOnlyAlert(/3 items was not loaded.*20/);

  // A decoder whose script never arrives keeps the reading unfinished.
  await page.route(/pictureWorker/, () => {});
  await pickCopies(app, 30, png);
  await app.getButton("Cancel").click();
  await expect(page.getByLabel("Choose files")).toBeAttached();
  await expect(page.getByRole("button", { name: /^Remove/ })).toHaveCount(0);
  await app.takeSteps(1);
});

test.describe("on a phone", () => {
  test.use(PHONE);

  test("a pinch zooms the embedding", async ({ app, page }) => {
    await app.open(LINK);
    await getMap(app).evaluate((canvas) => canvas.scrollIntoView({ block: "center" }));
    await app.waitForEffects();
    const { x, y, width, height } = await getMap(app).boundingBox();
    const devtools = await page.context().newCDPSession(page);
    for (const [index, offset] of [20, 40, 60].entries()) {
      const touchPoints = [-offset, offset].map((shift, id) => ({ id, x: x + width / 2 + shift, y: y + height / 2 }));
      await devtools.send("Input.dispatchTouchEvent", { type: index ? "touchMove" : "touchStart", touchPoints });
    }
    await devtools.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
    await expect(app.getButton("Zoom out")).toBeEnabled();
  });
});
