import { SELECTORS } from "./support/app.js";
import { expect, test } from "./support/fixtures.js";

test("Train learns depth, Reset repeats the seed, and a completed run continues", async ({ app }) => {
  await app.open("#/stereogram");
  const initialScore = await app.readScore();
  expect(initialScore).toBeLessThan(0.3);
  await app.train();
  const { score, step } = await app.readResult();
  expect(score).toBeGreaterThan(0.95);

  await app.reset();
  expect(await app.readResult()).toEqual({ score: initialScore, step: 0 });
  await app.train();
  expect(await app.readScore()).toBe(score);

  await app.getButton("Train").click();
  await app.expectStep(2 * step);
});

test("Step takes one step, and Pause stops a run that Train resumes", async ({ app }) => {
  await app.open("#/stereogram");
  await app.takeSteps(2);

  await app.startTraining("Slow");
  await app.waitForStepAfter(2);
  await app.getButton("Pause").click();
  await expect(app.progress).toHaveAttribute("aria-busy", "false");
  await app.getSlider("Disparity").fill("-1");
  await expect(app.getPanel("answers").getByRole("img", { name: /Ground truth: −1.00/ })).toBeVisible();
  await app.takeSteps(1);
  await app.train();
});

test("Pause responds before a long step ends, and the progress bar is busy until it does", async ({ app }) => {
  await app.open("#/stereogram?modules=32&layers=2&units=128&batch=1024");
  await app.getButton("Train").click();
  await app.waitForStepAfter(0);
  // No message from the worker can arrive between the click and the microtasks that follow it.
  const state = await app.getButton("Pause").evaluate(async (button) => {
    button.click();
    for (let microtaskCount = 0; microtaskCount < 10; microtaskCount++) await null;
    return { label: button.textContent, ariaBusy: document.querySelector("progress").ariaBusy };
  });
  expect(state).toEqual({ label: "Train", ariaBusy: "true" });
  await expect(app.progress).toHaveAttribute("aria-busy", "false");
  await app.takeSteps(1);
});

test("New seed starts a new run and updates the link", async ({ app }) => {
  await app.open("#/sinusoids");
  await app.train();
  await app.getButton("New seed").click();
  await app.expectHash(/seed/);
  expect(await app.readHash()).toBe(`#/sinusoids?seed=${await app.page.getByLabel("Seed").inputValue()}`);
  await app.waitForReady();
  expect(await app.readStep()).toBe(0);
});

test("a test control keeps the weights; a training control restarts and keeps the curves", async ({ app, page }) => {
  const previousCurves = page.locator(SELECTORS.previousCurve);
  await app.open("#/stereogram?steps=300");
  await app.train();
  const score = await app.readScore();
  const testControls = page.getByRole("group", { name: /keeps the weights/ });
  await testControls.getByLabel("Anticorrelated dots").check();
  await expect(page.getByText("On the test dots", { exact: true })).toBeVisible();
  expect(await app.readResult()).toEqual({ score, step: 300 });
  await expect(previousCurves).toHaveCount(0);

  await app.getSlider("Hidden units").fill("8");
  await expect(page.getByRole("button", { name: /^Hidden unit/ })).toHaveCount(8);
  expect(await app.readStep()).toBe(0);
  await expect(previousCurves).toHaveCount(2);
});

test("training continues through changes, and shows only the last configuration", async ({ app, secondApp }) => {
  await app.open("#/stereogram?steps=300");
  await app.startTraining("Slow");
  for (const unitCount of ["5", "60", "9", "12"]) await app.getSlider("Hidden units").fill(unitCount);
  await app.speedSelect.selectOption("Top");
  await app.waitForCompletion();

  await secondApp.open("#/stereogram?steps=300&units=12");
  await secondApp.train();
  expect(await app.readScore()).toBe(await secondApp.readScore());
});

test("controls follow their parameters' conditions, defaults, help texts and ranges", async ({ app, page }) => {
  await app.open("#/stereogram");
  await app.getSlider("Hidden layers").fill("0");
  await expect(app.getSlider("Hidden units")).not.toBeAttached();

  await app.getSlider("Dot density").press("ArrowLeft");
  await expect(app.getNumberInput("Test density")).toHaveValue("0.4");
  await expect(page.getByRole("tooltip").getByText("A patch without a dot")).toBeVisible();

  await expect(app.getSlider("Dot blur")).toBeHidden();
  await app.inputColumn.getByText(/\d more/).click();
  const blurInput = app.getNumberInput("Dot blur");
  await blurInput.fill("99");
  await blurInput.press("Enter");
  await expect(app.alert).toContainText("“Dot blur” must be");
  await expect(blurInput).toHaveValue("1");
});

test("a preset replaces all settings but the seed, and a control condition is marked", async ({ app, page }) => {
  await app.open("#/stereogram?seed=3&units=8");
  await app.presetSelect.selectOption("oneEye");
  await app.expectHash("#/stereogram?preset=oneEye&seed=3");
  await expect(page.getByRole("note")).toHaveText(/meant to fail.*blank/);
});
