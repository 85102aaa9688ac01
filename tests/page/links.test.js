import { CLIPBOARD_ACCESS, expect, test } from "./support/fixtures.js";

test("the link and the controls stay in sync, and the link omits defaults", async ({ app, page }) => {
  await app.open("#/stereogram?seed=3&density=0.1&gap=4");
  await expect(app.getNumberInput("Dot density")).toHaveValue("0.1");
  await app.expectHash("#/stereogram?density=0.1&seed=3");
  await app.getSlider("Modules").fill("4");
  await app.expectHash("#/stereogram?density=0.1&modules=4&seed=3");

  await app.setHash("#/shift?units=7");
  await expect(page.getByRole("button", { name: /^Hidden unit/ })).toHaveCount(7);
  await page.goBack();
  await expect(app.getSlider("Modules")).toHaveValue("4");
  await app.experimentSelect.selectOption("sinusoids");
  await app.expectExperimentTitle("Sinusoids");
});

test("invalid parameters in a link are reported and dropped, and the rest are kept", async ({ app }) => {
  await app.open("#/stereogram?seed=3&density=<b>9</b>&colour=%E0%A4%A&steps=20");
  await expect(app.alert).toHaveText(
    /“Dot density” \(density\) must be a number from .*"<b>9<\/b>".*no parameter "colour"/,
  );
  await app.expectHash("#/stereogram?seed=3&steps=20");
  await app.train();
  expect(await app.readStep()).toBe(20);
  await app.getButton("Dismiss").click();
  await expect(app.alert).not.toBeAttached();
});

test("an unknown experiment is reported, and the first experiment opens", async ({ app }) => {
  await app.open("#/stereogramme?seed=3");
  await expect(app.alert).toHaveText(/no experiment "stereogramme".*stereogram, shift/);
  await app.expectHash("#/stereogram");
  expect(await app.readScore()).toBeLessThan(0.3);
});

test("a configuration that is too large is rejected, and a preset recovers from it", async ({ app }) => {
  await app.open("#/stereogram?modules=32&layers=2&units=128&cases=20000&optimiser=lbfgs");
  await expect(app.alert).toContainText("too large");
  await app.presetSelect.selectOption("overfit");
  await expect(app.alert).not.toBeAttached();
  expect(await app.readScore()).toBeLessThan(0.5);
});

test.describe("with clipboard access", () => {
  test.use(CLIPBOARD_ACCESS);

  test("Share copies the link", async ({ app, page }) => {
    await app.open("#/shift?seed=5");
    await app.getButton("Share").click();
    await expect(page.getByText("Link copied")).toBeVisible();
    expect(await page.evaluate(() => navigator.clipboard.readText())).toBe(page.url());
  });
});

test("without a clipboard, Share shows the link as text", async ({ app, page }) => {
  await page.addInitScript(() => delete Navigator.prototype.clipboard);
  await app.open("#/shift?seed=5");
  await app.getButton("Share").click();
  await expect(page.getByLabel("Copy this link")).toHaveValue(page.url());
});

test("a corrupted link opens an experiment, and is replaced by a well-formed link", async ({ app }) => {
  const insertions = "% %00 %E0%A4%A & = ? # / __proto__=1& <img> 1e999 -0 \u202e 😀".split(" ");
  let rngState = 1992;
  function sampleIndex(count) {
    rngState = (rngState * 48271) % 2147483647;
    return rngState % count;
  }

  await app.open("#/sinusoids");
  for (let trial = 0; trial < 40; trial++) {
    const characters = [..."#/sinusoids?seed=3&units=7&optimiser=lbfgs&tied=false&preset=noWarmUp"];
    characters.splice(
      2 + sampleIndex(characters.length - 2),
      sampleIndex(4),
      insertions[sampleIndex(insertions.length)],
    );
    await app.setHash(characters.join(""));
    await expect(app.playground).toHaveAttribute("aria-busy", "false");
    await app.expectHash(/^(?!.*proto)#\/\w+(\?(\w+=\w+&?)+)?$/);
    await expect(app.alert.locator("img")).toHaveCount(0);
  }
});
