import { experiments } from "coherence-playground";
import { SELECTORS } from "./support/app.js";
import { expect, PHONE, test } from "./support/fixtures.js";

const readLinkTargets = (links) => links.evaluateAll((anchors) => anchors.map(({ hash }) => hash.slice(2)));
const getCard = (page, id) => page.locator(`${SELECTORS.card}[href="#/${id}"]`);

/** Expects the whole height of `locator` to be in the viewport. */
async function expectInViewport(locator) {
  const isInViewport = (element) => {
    const { top, bottom } = element.getBoundingClientRect();
    return top >= 0 && bottom <= innerHeight;
  };
  await expect.poll(() => locator.evaluate(isInViewport), `${locator} is in the viewport`).toBe(true);
}

const PATH_IDS = [
  ["painting", "stereogram", "photos", "temporal", "pictionary"],
  ["images", "descendants", "objectives", "senses", "video"],
].flat();

const getDigitsDemo = (page) => page.getByRole("region", { name: "Ten digits from no labels" });

test("both of the front page's demos train automatically, in its first screen", async ({ app, page }) => {
  await page.emulateMedia({ reducedMotion: "no-preference" });
  await app.open("");
  await expectInViewport(page.getByText("self-supervised learning"));
  await expect.poll(async () => Number(await app.score.textContent())).toBeGreaterThan(0.6);
  await expect(getDigitsDemo(page)).toContainText(/at step [1-9]/);
  await expectInViewport(app.getPanel("embedding"));
});

test("the digits' demo fetches its data only on request, and again after a failure", async ({ app, page, context }) => {
  let requestCount = 0;
  await context.route(/\/digits[^/]*\.png$/, (route) => (requestCount++ === 0 ? route.abort() : route.continue()));
  await app.open("#/");
  const demo = getDigitsDemo(page);
  await expect(demo.locator("img")).toBeVisible();
  await expect(demo).toContainText("A picture of an earlier run");
  expect(requestCount).toBe(0);

  const trainButton = demo.getByRole("button", { name: /^Train/ });
  await trainButton.click();
  await expect(demo.getByRole("alert")).toContainText("digits");
  await trainButton.click();
  await expect(demo).toContainText(/at step [1-9]/);
  await expect(demo.locator("img")).toHaveCount(0);
});

test("with reduced motion the demo is paused, and cards link to every experiment and back", async ({ app, page }) => {
  await app.open("#/");
  await expect(app.getButton("Train")).toBeVisible();
  const allIds = (await experiments()).map(({ id }) => id);
  const expectedIds = [...new Set([...PATH_IDS.filter((id) => allIds.includes(id)), ...allIds])];
  expect(await readLinkTargets(page.locator(SELECTORS.card))).toEqual(expectedIds);

  await getCard(page, "sinusoids").press("Enter");
  await app.expectExperimentTitle("Sinusoids");
  const menuOptions = app.experimentSelect.locator("option");
  expect(await menuOptions.evaluateAll((options) => options.map(({ value }) => value))).toEqual(expectedIds);
  await expect.poll(() => page.evaluate(() => scrollY)).toBe(0);
  await app.waitForReady();
  await app.takeSteps(1);
  await page.getByRole("link", { name: "Coherence" }).click();
  await expect(page).toHaveTitle("Coherence Playground");
  await page.goBack();
  await app.expectExperimentTitle("Sinusoids");
  await app.expectStep(1);
});

test("the front page's word persists through navigation and a reload", async ({ app, page }) => {
  await app.open("#/");
  const wordInput = page.getByLabel("Word", { exact: true });
  await wordInput.fill("HELLO");
  await expect(page.locator('.landing-demo a[href*="word=HELLO"]')).toBeVisible();
  await getCard(page, "sinusoids").click();
  await app.expectExperimentTitle("Sinusoids");
  await page.goBack();
  await expect(wordInput).toHaveValue("HELLO");
  await page.reload();
  await expect(wordInput).toHaveValue("HELLO");
});

test("links under a lesson follow the course's order", async ({ app, page }) => {
  await app.open("#/stereogram");
  const links = page.getByRole("navigation", { name: "Course" }).getByRole("link");
  expect(await readLinkTargets(links)).toEqual(["painting", "", "photos"]);
  await expect(links.last()).toContainText("Path 1: the two papers, 3 of 5");
  await links.first().click();
  await app.expectExperimentTitle("Painting");
  expect(await readLinkTargets(links)).toEqual(["", "stereogram"]);
});

test("by keyboard, an exercise asks for a prediction, and explains only after the run", async ({ app, page }) => {
  await app.open("#/sinusoids");
  const link = page.getByRole("link", { name: "Allow only two outputs" });
  const explanation = page.getByText("three frequencies must share two units").filter({ visible: true });
  await app.speedSelect.selectOption("Top");
  await link.press("Enter");
  await expect(app.exercisePrompt).toContainText("What share of the gratings");
  await expect(app.exercisePrompt).toBeFocused();
  await app.waitForReady();
  await app.expectHash("#/sinusoids?values=2");
  expect(await app.readStep()).toBe(0);
  await expect(explanation).toHaveCount(0);

  await page.keyboard.press("Tab");
  await page.keyboard.type("<b>half</b>\n");
  await expect(explanation).toBeVisible();
  expect(await app.progress.evaluate(({ position }) => position)).toBe(1);
  await expectInViewport(explanation);
  await expect(app.exercisePrompt).toContainText("You said: “<b>half</b>”");
  await app.getButton("Back to the lesson").press("Enter");
  await expect(link).toBeFocused();
});

test("an exercise hides a trained run until the prediction, and explains only its own settings", async ({
  app,
  page,
}) => {
  await app.open("#/stereogram?steps=20");
  await page.getByRole("link", { name: "Reverse the contrast in one eye" }).click();
  await expect(app.getButton("Find out")).toBeVisible();
  await app.waitForReady();
  await app.takeSteps(1);
  for (const view of [app.score, app.getPanel("answers"), app.getPanel("scatter")]) await expect(view).toBeHidden();

  await app.speedSelect.selectOption("Top");
  await app.getButton("Find out").click();
  const explanation = app.exercisePrompt.locator(".explanation");
  for (const view of [app.score, app.getPanel("answers"), explanation]) await expect(view).toBeVisible();
  await page.getByLabel("Anticorrelated dots").click();
  await expect(app.exercisePrompt).toContainText("another value of “Anticorrelated dots”");
  await expect(explanation).toBeHidden();
  await app.getButton("Set it back").click();
  await expect(explanation).toBeVisible();
});

test("a formula shows the significant digits of a very small value", async ({ app, page }) => {
  await app.open("#/features?activation=sigmoid&layers=2&units=1");
  await expect(page.locator('[data-live="differenceDeterminant"]')).toHaveText(/^[1-9]\.\d\d×10⁻[⁰¹²³⁴⁵⁶⁷⁸⁹]+$/);
});

test.describe("on a phone", () => {
  test.use(PHONE);

  test("an exercise stays in the viewport until a training parameter changes", async ({ app, page }) => {
    await app.open("#/sinusoids");
    await page.getByRole("link", { name: "Allow only two outputs" }).tap();
    await expect(app.getButton("Find out")).toBeVisible();
    await app.getPanel("score").scrollIntoViewIfNeeded();
    await expectInViewport(app.exercisePrompt);
    await page.getByRole("slider", { name: "Warm-up steps" }).press("Home");
    await expect(app.exercisePrompt).not.toBeAttached();
  });
});

test("a formula's term highlights and previews its panel, on hover and on focus", async ({ app, page }) => {
  await app.open("#/sinusoids");
  const getTerm = (panelId) => page.locator(`[data-tie="${panelId}"]`).first();
  const highlightedPanel = page.locator(".panel.highlighted");
  const preview = page.locator(".panel-preview");
  await getTerm("joint").hover();
  await expect(highlightedPanel).toHaveAttribute("data-panel", "joint");
  await expectInViewport(preview.getByText("Joint distribution"));
  await page.mouse.move(0, 0);
  await expect(highlightedPanel).toHaveCount(0);
  await getTerm("objective").focus();
  await expect(highlightedPanel).toHaveAttribute("data-panel", "objective");
  await page.keyboard.press("Escape");
  await expect(preview).not.toBeAttached();
});

test("the pen tool works by keyboard", async ({ app }) => {
  await app.open("#/painting");
  const pen = app.getPanel("painting").getByRole("button", { name: /^Pen/ });
  for (const key of ["ArrowUp", "Space", "ArrowRight", "ArrowRight", "Space", "ArrowDown"]) await pen.press(key);
  // One character for the ink value, then two for each of three points.
  await app.expectHash(/strokes=[\w-]{7}$/);
});

test("a wide matrix prints its values in at least 9 px", async ({ app }) => {
  await app.open("#/sinusoids?values=8");
  const cell = app.getPanel("confusion").locator("tbody td").first();
  const fontSize = await cell.evaluate((element) => Number.parseFloat(getComputedStyle(element).fontSize));
  expect(fontSize).toBeGreaterThanOrEqual(9);
});
