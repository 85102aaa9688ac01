// Nothing that replaces a run, a pin or a file loses it.
import { parseSavedRun } from "../support/savedRun.js";
import { SELECTORS } from "./support/app.js";
import { expect, test } from "./support/fixtures.js";
import { createDrawingsFile, TWO_DRAWINGS_LINK } from "./support/inputs.js";

const FAST_LINK = "#/sinusoids?cases=200&steps=40&warmUp=0";

async function setUnitCount(app, unitCount) {
  await app.getSlider("Hidden units").fill(String(unitCount));
  await app.expectHash(new RegExp(`units=${unitCount}`));
  await app.waitForReady();
}

async function clickRunLink(app, name) {
  await app.getButton("Tools").click();
  await app.page.getByRole("link", { name }).click();
}

async function startExercise(app, query) {
  await app.page.locator(`${SELECTORS.lesson} a[href$="?${query}"]`).click();
  await expect(app.exercisePrompt).toBeVisible();
  await app.waitForReady();
}

test("Back, Forward, a control and a pin each return to their run, also after a reload", async ({ app, page }) => {
  await app.open(FAST_LINK);
  await app.train();
  const firstBytes = await app.readRunBytes();
  await app.selectTool("Pin this run");
  await setUnitCount(app, 5);
  await app.takeSteps(3);
  await page.goBack();
  await app.expectStep(40);
  expect(await app.readRunBytes()).toBe(firstBytes);
  await page.goForward();
  await app.expectStep(3);
  await setUnitCount(app, 6);
  expect(await app.readStep()).toBe(0);
  await setUnitCount(app, 5);
  expect(await app.readStep()).toBe(3);

  await app.reload();
  await expect(page.getByText("A: Hidden units 32")).toBeVisible();
  await app.selectTool("Remove pin A");
  await app.getButton("Undo the last change").click();
  await clickRunLink(app, /^A: /);
  await app.expectHash(FAST_LINK);
  await app.expectStep(40);
  expect(await app.readRunBytes()).toBe(firstBytes);
});

test("Reset is undone by Undo, or later from the recent runs", async ({ app }) => {
  await app.open(FAST_LINK);
  await app.train();
  await app.reset();
  await app.getButton("Undo the last change").click();
  await app.expectStep(40);
  await app.reset();
  await app.takeSteps(1);
  await app.reload();
  expect(await app.readStep()).toBe(1);
  await clickRunLink(app, /at step 40/);
  await app.expectStep(40);
});

test("a reloaded run rewinds to its start, and saves the step that is shown", async ({ app, page }) => {
  await app.open(FAST_LINK);
  await app.takeSteps(2);
  const expected = { score: await app.readScore(), bytes: await app.readRunBytes() };
  await app.takeSteps(3);
  await app.reload();
  await app.getSlider("Rewind").fill("2");
  await expect(page.getByText("Back at step 2")).toBeVisible();
  expect({ score: await app.readScore(), bytes: await app.readRunBytes() }).toEqual(expected);
  expect(await app.readStep()).toBe(5);
});

test("changing the back end keeps the run", async ({ app }) => {
  const readTensors = async () => parseSavedRun((await app.saveRun()).buffer).data;
  await app.open(FAST_LINK);
  await app.train();
  const expected = await readTensors();
  await app.backendSelect.selectOption("CPU");
  await app.waitForReady();
  expect(await app.readStep()).toBe(40);
  expect(await readTensors()).toEqual(expected);
});

test("opening a saved run keeps the loaded file and its run, for Undo and for Back", async ({ app, page }) => {
  await app.open(`${TWO_DRAWINGS_LINK}&seed=2`);
  const file = await app.saveRun();
  await app.open(TWO_DRAWINGS_LINK);
  await app.fileInput.setInputFiles(createDrawingsFile("mine.txt"));
  await expect(app.getButton("stripes")).toBeVisible();
  await app.takeSteps(2);
  for (const returnToRun of [() => app.getButton("Undo the last change").click(), () => page.goBack()]) {
    await app.openRun(file);
    await expect(page.getByText("Unloaded mine.txt.")).toBeVisible();
    await app.expectHash(/seed=2/);
    await returnToRun();
    await expect(app.getButton("Remove mine.txt")).toBeVisible();
    await app.expectStep(2);
  }
});

test("an exercise keeps the user's inputs, and the weights if it changes only the test input", async ({ app }) => {
  await app.open("#/painting?seed=7&steps=50&word=MINE");
  await app.getPanel("painting").getByRole("button", { name: /^Pen/ }).press("Space");
  await app.expectHash(/strokes=/);
  const hash = await app.readHash();
  await app.takeSteps(2);
  await startExercise(app, "word=CORRESPONDENCE");
  await app.expectHash(hash.replace("MINE", "CORRESPONDENCE"));
  expect(await app.readStep()).toBe(2);

  await app.getButton("Close").click();
  await startExercise(app, "preset=oneEye");
  await app.expectHash(hash.replace("?", "?preset=oneEye&").replace("steps=50&", ""));
  expect(await app.readStep()).toBe(0);
});

test("clearing a painting can be undone", async ({ app }) => {
  await app.open("#/painting");
  await app.getPanel("painting").getByRole("button", { name: /^Pen/ }).press("Space");
  await app.expectHash(/strokes=/);
  const hash = await app.readHash();
  await app
    .getPanel("painting")
    .getByRole("button", { name: /^Clear/ })
    .click();
  await expect.poll(() => app.readHash()).not.toContain("strokes");
  await app.getButton("Undo the last change").click();
  await app.expectHash(hash);
});

test("sweeps and embed choices survive a reload, and a new sweep keeps the one before", async ({ app, page }) => {
  const hideLessonCheckbox = page.getByLabel("Hide the lesson");
  async function openEmbedForm() {
    await app.getButton("Share").click();
    await page.getByText("Embed in a course page").click();
  }
  async function runSweep(value) {
    await app.dialog.getByLabel(/^Values/).fill(value);
    await app.getButton("Run the sweep").press("Enter");
    await expect(app.dialog.getByRole("row", { name: new RegExp(`^${value} 0\\.`) })).toBeVisible();
    return app.dialog.getByRole("table").textContent();
  }

  await app.open(FAST_LINK);
  await openEmbedForm();
  await hideLessonCheckbox.check();
  await page.keyboard.press("Escape");
  await app.selectTool("Sweep…");
  await app.dialog.getByLabel("Parameter").selectOption("units");
  await app.dialog.getByLabel("Seeds").fill("1");
  const [firstTable, secondTable] = [await runSweep("3"), await runSweep("4")];

  await app.reload();
  await app.selectTool("Sweep…");
  await app.dialog.getByText("Earlier sweep of Hidden units").click();
  await expect(app.dialog.getByRole("table")).toHaveText([secondTable, firstTable]);
  await app.getButton("Close").click();
  await openEmbedForm();
  await expect(hideLessonCheckbox).toBeChecked();
});

test("a path opens default settings, with the user's word", async ({ app, page }) => {
  await app.open("#/painting?preset=oneEye&seed=4");
  await page.getByRole("link", { name: "Coherence" }).click();
  await page.getByLabel("Word", { exact: true }).and(page.locator(".landing-demo *")).fill("HELLO");
  await page.locator('.path a[href*="HELLO"]').click();
  await app.expectHash("#/painting?seed=4&word=HELLO");
});
