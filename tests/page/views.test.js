import { experiments } from "coherence-playground";
import { parseNumber, SELECTORS } from "./support/app.js";
import { expect, PHONE, test } from "./support/fixtures.js";

/** Returns the values of the series `name` in the small plot of panel `id`, as its text alternative lists them. */
async function readSeries(app, id, name) {
  const [, list] = (await app.readPlotDescription(id)).match(new RegExp(`${name}: (.*?)\\.(?: |$)`));
  return list.split(", ").map(parseNumber);
}

/** Returns the class of the module's most probable output unit, such as "left". */
async function readPrediction(app) {
  const probabilities = await readSeries(app, "answer", "Probability");
  const labels = await app.getPanel("answer").locator('.tick text[text-anchor="middle"]').allTextContents();
  return labels[probabilities.indexOf(Math.max(...probabilities))].replace(/^\w+\W+/, "");
}

/** Drags the slider in panel `id` between two fractions of its width. */
const dragHorizontally = (app, id, startX, endX) =>
  app.dragThrough(
    app.getPanel(id).getByRole("slider"),
    [startX, endX].map((x) => [x, 0.75]),
  );

async function readBoxes(app, locator) {
  await app.waitForEffects();
  return locator.evaluateAll((elements) => elements.map((element) => element.getBoundingClientRect().toJSON()));
}

/** Returns the top coordinate of each grid line of the score chart. */
const readGridLineTops = async (app) =>
  (await readBoxes(app, app.getPanel("score").locator(".grid"))).map(({ top }) => top);

const getTuningCard = (page) => page.locator(".tuning-tooltip");

test("predictions follow the disparity, set by dragging and by keyboard", async ({ app }) => {
  const readMedian = async () => (await readSeries(app, "answers", "Prediction")).sort((a, b) => a - b)[5];
  await app.open("#/stereogram");
  await app.train();
  await dragHorizontally(app, "eyes", 0.8, 0.2);
  await app.expectHash("#/stereogram?disparity=-1");
  await expect.poll(readMedian).toBeLessThan(-0.7);
  await app.getPanel("eyes").getByRole("slider").press("End");
  await expect.poll(readMedian).toBeGreaterThan(0.7);
  await dragHorizontally(app, "scatter", 0.9, 0.54);
  await expect.poll(async () => Math.abs(await readMedian())).toBeLessThan(0.2);
});

test("bits toggle, and the prediction follows a dragged shift", async ({ app }) => {
  await app.open("#/shift");
  await app.train();
  await app.getButton("Bits, bit 1").click();
  await app.getButton("Bits, bit 2").press("Space");
  await app.expectHash("#/shift?bits=1010001010");
  await expect.poll(() => readPrediction(app)).toBe("right");
  await dragHorizontally(app, "bits", 0.7, 0.4);
  await expect.poll(() => readPrediction(app)).toBe("left");
});

test("a unit shows its tuning curve on hover and on focus, and arrow keys move the focus", async ({ app, page }) => {
  const card = getTuningCard(page);
  await app.open("#/stereogram");
  await app.getButton("Hidden unit 7").hover();
  await expect(card.getByText("Hidden unit 7")).toBeVisible();
  await page.mouse.move(0, 0);
  await expect(card).not.toBeAttached();

  await app.getButton("Hidden unit 1").press("ArrowRight");
  await expect(card.getByText("Hidden unit 2")).toBeVisible();
  await page.keyboard.press("Tab");
  await expect(card.getByText("Output 1")).toBeVisible();
  await expect(card.getByRole("img", { name: /Mean activation against Disparity/ })).toBeVisible();
  await page.keyboard.press("Escape");
  await expect(card).not.toBeAttached();
});

test("every preset of every experiment fits a laptop's viewport", async ({ app, page }) => {
  await app.open("#/stereogram");
  for (const { id, title, presets } of await experiments()) {
    await app.experimentSelect.selectOption(id);
    await app.expectExperimentTitle(title);
    for (const preset of presets) {
      await app.presetSelect.selectOption(preset);
      await app.waitForReady();
      const { y, height } = await app.playground.boundingBox();
      expect.soft(y + height, `bottom of ${id}, ${preset}`).toBeLessThanOrEqual(page.viewportSize().height);
    }
  }
});

test("the largest network and tables fit the viewport's width", async ({ app }) => {
  await app.open("#/shift?layers=2&units=128&values=8");
  await expect(app.getButton("Layer 2, unit 128")).toBeVisible();
  await app.expectNoHorizontalOverflow();
});

test.describe("on a phone", () => {
  test.use(PHONE);

  test("columns stack, Train and the score stay in view, and a tap shows a tuning curve", async ({ app, page }) => {
    await app.open("#/stereogram?steps=100");
    await app.expectNoHorizontalOverflow();
    const [first, second, third] = await readBoxes(app, page.locator(".column"));
    expect(first.bottom).toBeLessThanOrEqual(second.top);
    expect(second.bottom).toBeLessThanOrEqual(third.top);

    await app.train();
    await app.getButton("Hidden unit 3").tap();
    await expect(getTuningCard(page).getByText("Hidden unit 3")).toBeVisible();
    for (const scrollTop of [0, 1000, 10_000]) {
      await page.evaluate((top) => scrollTo(0, top), scrollTop);
      for (const locator of [app.getButton("Train"), app.score, page.locator(".sparkline")]) {
        await expect(locator).toBeInViewport({ ratio: 1 });
      }
    }
  });
});

test("adjacent images align, and stage labels overlap neither the chart nor each other", async ({ app, secondApp }) => {
  await app.open("#/digits?sequences=100&labelledFrames=250");
  const [drawing, input] = await readBoxes(app, app.inputColumn.locator(".raster canvas"));
  expect([drawing.top, drawing.height]).toEqual([input.top, input.height]);

  // With so many labelled frames, the first two stages are narrow.
  await secondApp.open("#/pictionary?classes=3&sequences=100&labelledFrames=20000");
  for (const each of [app, secondApp]) {
    const [first, second] = await readBoxes(each, each.getPanel("score").locator(SELECTORS.marker).locator("text"));
    expect(first.right).toBeLessThan(second.left);
    expect(Math.max(first.bottom, second.bottom)).toBeLessThanOrEqual(Math.min(...(await readGridLineTops(each))));
  }
});

for (const id of ["painting", "photos"]) {
  test(`${id}: the downloadable image leaves 75 px for the score chart`, async ({ app }) => {
    await app.open(`#/${id}?cases=200`);
    const tops = await readGridLineTops(app);
    expect(Math.max(...tops) - Math.min(...tops)).toBeGreaterThanOrEqual(75);
  });
}

test("in the narrowest three-column layout, the score clears its baselines, and paired plots align", async ({
  app,
  page,
}) => {
  await page.setViewportSize({ width: 1000, height: 800 });
  await app.open("#/temporal");
  const textRight = await app.score.evaluate((output) => {
    const range = new Range();
    range.selectNodeContents(output);
    return range.getBoundingClientRect().right;
  });
  expect(textRight).toBeLessThan((await page.locator(SELECTORS.scoreboard).locator("dl").boundingBox()).x);

  // In one of these pairs, only one title wraps.
  const plots = await readBoxes(app, page.locator(".column.result .plot"));
  const readTops = (side) => plots.filter((_, index) => index % 2 === side).map(({ top }) => top);
  expect(readTops(0)).toHaveLength(3);
  expect(readTops(1)).toEqual(readTops(0));
});
