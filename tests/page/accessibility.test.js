// Every page passes axe's rules in both colour schemes, and fits a laptop's and a phone's viewport.
import axe from "axe-core";
import { experiments } from "coherence-playground";
import { getFastQuery } from "../support/files.js";
import { SELECTORS } from "./support/app.js";
import { expect, PHONE, test } from "./support/fixtures.js";

async function expectNoViolations(app, options = {}) {
  const { page } = app;
  await app.waitForEffects();
  if (!(await page.evaluate(() => "axe" in globalThis))) await page.evaluate(axe.source);
  const violations = await page.evaluate(async (options) => {
    const { violations } = await globalThis.axe.run({ resultTypes: ["violations"], ...options });
    return violations.flatMap(({ id, nodes }) => nodes.map(({ target }) => `${id}: ${target}`));
  }, options);
  expect(violations).toEqual([]);
}

/** Checks all rules, then those that depend on colour and width again in the dark scheme on a phone. */
async function expectAccessible(app) {
  await expectNoViolations(app);
  await app.page.emulateMedia({ colorScheme: "dark" });
  await app.page.setViewportSize(PHONE.viewport);
  await expectNoViolations(app, { runOnly: ["color-contrast", "scrollable-region-focusable"] });
  await app.expectNoHorizontalOverflow();
}

async function expectToFitViewport(app, selector) {
  await app.waitForEffects();
  const { y, height } = await app.page.locator(selector).boundingBox();
  expect(y + height, `bottom of ${selector}`).toBeLessThanOrEqual(app.page.viewportSize().height);
  await app.expectNoHorizontalOverflow();
}

test("the front page is accessible, and its demo fits a laptop", async ({ app }) => {
  await app.open("");
  await expectToFitViewport(app, SELECTORS.landingDemo);
  await expectAccessible(app);
});

test("the benchmark page is accessible", async ({ app, page }) => {
  await page.goto("#/benchmark");
  await expect(page.getByRole("table")).toBeVisible();
  await expectAccessible(app);
});

for (const { id } of await experiments()) {
  test(`${id} is accessible, and fits a laptop and a phone`, async ({ app }) => {
    await app.open(`#/${id}`);
    await expect(app.exercisesHeading).toBeVisible();
    await expectToFitViewport(app, SELECTORS.playground);
    await expectAccessible(app);
  });
}

/** Views that get their colours and text from training. */
const TRAINED_VIEW_SELECTORS = {
  automaton: [".graph", ".ribbons", ".matrix .strong"],
  surfaces: [".network", ".table", SELECTORS.marker],
  digits: [".pyramid li", ".gallery", ".heat-map .diagonal", ".raster"],
};

for (const [id, selectors] of Object.entries(TRAINED_VIEW_SELECTORS)) {
  test(`the views of ${id} are accessible after training`, async ({ app, page }) => {
    await app.open(`#/${id}?${getFastQuery(id)}`);
    await app.train();
    for (const selector of selectors) await expect(page.locator(selector).first()).toBeAttached();
    await expectToFitViewport(app, SELECTORS.playground);
    await expectAccessible(app);
  });
}

test("an error, an exercise and a trained run are accessible, and leave the columns in view", async ({ app, page }) => {
  await app.open("#/sinusoids?colour=red");
  await expect(app.alert).toBeVisible();
  await expectToFitViewport(app, SELECTORS.playground);
  await expectNoViolations(app);

  await page.getByRole("link", { name: "Allow only two outputs" }).click();
  await expect(app.getButton("Find out")).toBeVisible();
  await app.waitForReady();
  await app.train();
  await expectToFitViewport(app, ".columns");
  await expectAccessible(app);
});

test("the formula editor is accessible, and fits a laptop beside the results", async ({ app, page }) => {
  await app.open("#/stereogram?formula=weight=2;fit=var(a-b);weight*fit");
  await app.getButton("Your own loss").click();
  await expect(app.getSlider("weight")).toBeVisible();
  await expectToFitViewport(app, SELECTORS.playground);
  await expectNoViolations(app);
  await page.keyboard.type("^");
  await expect(page.getByText(/^Line 1, column 1/)).toBeVisible();
  await page.getByRole("tab", { name: "Reference" }).click();
  await expectAccessible(app);
});

test("the Share sheet is accessible, with its embed code", async ({ app, page }) => {
  await app.open("#/sinusoids");
  await app.getButton("Share").click();
  await page.getByText("Embed in a course page").click();
  await expect(page.getByLabel("Copy this code")).toBeVisible();
  await expectAccessible(app);
});
