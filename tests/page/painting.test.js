import { SELECTORS } from "./support/app.js";
import { expect, test } from "./support/fixtures.js";

const BLANK_LINK = "#/painting?preset=blank";

const getCanvas = (app, id) => app.getPanel(id).locator("canvas");
const captureCanvas = (app, id) => getCanvas(app, id).evaluate((canvas) => canvas.toDataURL());

/**
 * Returns the mean green value around `point` of the depth map in panel `id`: 0 is far and about 230 is near. `point` is
 * `[x, y]` as fractions of the map's size.
 */
const readMeanGreen = (app, id, point) =>
  getCanvas(app, id).evaluate((canvas, [x, y]) => {
    const { data } = canvas.getContext("2d").getImageData(x * canvas.width - 8, y * canvas.height - 2, 16, 4);
    const greens = data.filter((_, index) => index % 4 === 1);
    return greens.reduce((sum, green) => sum + green, 0) / greens.length;
  }, point);

const expectNear = (app, id, point) => expect.poll(() => readMeanGreen(app, id, point)).toBeGreaterThan(170);
const expectFar = (app, id, point) => expect.poll(() => readMeanGreen(app, id, point)).toBeLessThan(90);

const paintHorizontalStroke = (app, id, y) =>
  app.dragThrough(
    getCanvas(app, id),
    [0.2, 0.8].map((x) => [x, y]),
  );

test("a stroke appears in the predicted map and in the link, and keeps the weights", async ({ app }) => {
  await app.open(BLANK_LINK);
  await app.train();
  const result = await app.readResult();
  await app.waitForEffects();
  await expectFar(app, "map", [0.5, 0.3]);

  await paintHorizontalStroke(app, "painting", 0.3);
  await expectNear(app, "map", [0.5, 0.3]);
  await paintHorizontalStroke(app, "map", 0.7);
  await expectNear(app, "painting", [0.7, 0.7]);
  await app.expectHash(/strokes=[\w-]+\.[\w-]+$/);
  await app.getButton("Undo").click();
  await expectFar(app, "map", [0.5, 0.7]);
  await expectFar(app, "painting", [0.5, 0.7]);
  expect(await app.readResult()).toEqual(result);

  const expectedImage = await captureCanvas(app, "painting");
  await app.expectHash(/strokes=[\w-]+$/);
  await app.reload();
  await expect.poll(() => captureCanvas(app, "painting")).toBe(expectedImage);
  await app.getButton("Clear").click();
  await app.expectHash(BLANK_LINK);
  await expect(app.getButton("Undo")).toBeDisabled();
  await app.getButton("Restore").click();
  await expect.poll(() => captureCanvas(app, "painting")).toBe(expectedImage);
  await expect(app.getButton("Restore")).toHaveCount(0);
});

test("a word is drawn as it is typed, with its accents and in any script", async ({ app, page }) => {
  await app.open(BLANK_LINK);
  const wordInput = page.getByLabel("Word", { exact: true });
  const images = new Set([await captureCanvas(app, "painting")]);
  for (const word of ["Jos", "Jose", "José", "Josè", "Привет мир", "سلام", "■"]) {
    await wordInput.fill(word);
    await app.expectHash(`${BLANK_LINK}&${new URLSearchParams({ word })}`);
    await expect.poll(async () => images.has(await captureCanvas(app, "painting")), { message: word }).toBe(false);
    images.add(await captureCanvas(app, "painting"));
  }
  await expect(page.getByText("drawn without")).toHaveCount(0);
  await expectNear(app, "painting", [0.5, 0.5]);
  await expectFar(app, "painting", [0.1, 0.5]);
  await app.train();
  await expectNear(app, "map", [0.5, 0.5]);
});

test("the stereogram alternates between its two views on request", async ({ app, page }) => {
  await app.open("#/painting");
  await page.getByLabel("Stereogram", { exact: true }).selectOption("Wiggling");
  await app.getButton("Play").click();
  const frames = new Set();
  // The default interval could be a multiple of the animation's period.
  await expect.poll(async () => frames.add(await captureCanvas(app, "stereogram")).size, { intervals: [30] }).toBe(2);
});

test("a stroke is one history entry, and persists through navigation and a reload", async ({ app, page }) => {
  await app.open(BLANK_LINK);
  for (const y of [0.3, 0.7]) {
    await paintHorizontalStroke(app, "painting", y);
    await expectNear(app, "painting", [0.5, y]);
  }
  await page.goBack();
  await expectFar(app, "painting", [0.5, 0.7]);
  await page.locator(".brand").click();
  await page.reload();
  await page.locator(`${SELECTORS.card}[href^="#/painting"]`).first().click();
  await expect(app.playground).toBeVisible();
  await expectNear(app, "painting", [0.5, 0.3]);
});

test("settling fills in sparse dots without a restart, and its animation starts before the fill", async ({ app }) => {
  await app.open("#/painting?preset=square&testDensity=0.03");
  await app.train();
  const { score } = await app.readResult();
  await app.root.getByLabel("Lateral settling").click();
  await expectNear(app, "settled", [0.5, 0.5]);
  await expectFar(app, "settled", [0.1, 0.5]);
  expect((await app.readResult()).score).toEqual(score);

  const settledEntropy = await captureCanvas(app, "entropy");
  await app.getButton("Next frame").click();
  await expect.poll(() => captureCanvas(app, "entropy")).not.toBe(settledEntropy);
});
