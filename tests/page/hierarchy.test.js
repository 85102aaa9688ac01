import { readProjectFile } from "../support/files.js";
import { expect, test } from "./support/fixtures.js";
import { createTextFile } from "./support/inputs.js";

const FAST_LINK = "#/pictionary?classes=4&sequences=800&labelledFrames=40";

const getPrediction = (app) => app.page.locator(".predictions .name").first();
const getSetPixels = (app) => app.getPanel("pad").getByRole("button", { pressed: true });
const dragInPanel = (app, id, ...points) => app.dragThrough(app.getPanel(id).locator(".pointer-tool"), points);

test("a drawn shape is learned, and recognised after it is dragged", async ({ app }) => {
  await app.open(FAST_LINK);
  await dragInPanel(app, "pad", [0.06, 0.06], [0.94, 0.94], [0.06, 0.94]);
  await app.expectHash(/sketch=1.*1{8}(&|$)/);
  await expect(getSetPixels(app)).toHaveCount(15);
  await app.getButton("Add to set").dblclick();
  await app.expectHash(/own=80402010080402ff/);
  await expect(app.getPanel("pad")).toContainText("Train to learn yours.");
  await app.waitForReady();
  await app.train();
  await expect(getPrediction(app)).toHaveText("Yours 1");

  const finalStep = await app.readStep();
  const beliefs = await app.getPanel("beliefs").textContent();
  await dragInPanel(app, "field", [0.4, 0.4], [0.4 + 8 / 27, 0.4 - 5 / 27]);
  await app.expectHash(/x=15&y=2/);
  await expect(app.getPanel("beliefs")).not.toHaveText(beliefs);
  await expect(getPrediction(app)).toHaveText("Yours 1");
  expect(await app.readStep()).toBe(finalStep);

  await app.presetSelect.selectOption("oneLabel");
  await app.expectHash("#/pictionary?own=80402010080402ff&preset=oneLabel");
});

test("each of several strokes on the pad is drawn in full", async ({ app }) => {
  await app.open(FAST_LINK);
  for (const [strokeIndex, x] of [0.06, 0.44, 0.94].entries()) {
    await dragInPanel(app, "pad", [x, 0.06], [x, 0.94]);
    await expect(getSetPixels(app)).toHaveCount(8 * (strokeIndex + 1));
  }
});

test("a stroke that crosses the pad in one pointer event leaves no holes", async ({ app, page }) => {
  await app.open(FAST_LINK);
  await app.waitForEffects();
  const { x, y, width, height } = await app.getPanel("pad").locator(".pointer-tool").boundingBox();
  await page.mouse.move(x + 0.06 * width, y + 0.06 * height);
  await page.mouse.down();
  await page.mouse.move(x + 0.94 * width, y + 0.94 * height);
  await page.mouse.up();
  await expect(getSetPixels(app)).toHaveCount(8);
});

test("a gallery tile keeps the sketch, which is shown again on request or after an edit", async ({ app }) => {
  await app.open(FAST_LINK);
  const firstTile = app.getPanel("drawings").locator(".gallery button").first();
  const shownSketch = app.getPanel("field").getByRole("img", { name: "Your sketch in the frame" });
  await dragInPanel(app, "pad", [0.06, 0.06], [0.06, 0.94]);
  for (const control of [app.getButton("Show your sketch"), app.getButton("Row 1, column 8")]) {
    await expect(shownSketch).toHaveCount(1);
    await firstTile.click();
    await expect(firstTile).toHaveAttribute("aria-pressed", "true");
    await expect(shownSketch).toHaveCount(0);
    await expect(getSetPixels(app)).toHaveCount(8);
    await control.press("Enter");
  }
  await expect(shownSketch).toHaveCount(1);
});

test("the pad says why a sketch cannot be added, and removing one drawing makes room", async ({ app }) => {
  const drawings = Array.from({ length: 12 }, (_, index) => (index + 1).toString(16).padStart(16, "0"));
  await app.open(`${FAST_LINK}&own=${drawings.join(".")}`);
  await app.getButton("Copy to pad").click();
  await expect(app.getPanel("pad")).toContainText("Already in the set.");
  await app.getButton("Row 1, column 1").press("Enter");
  await expect(app.getPanel("pad")).toContainText("12 is the limit");
  await expect(app.getButton("Add to set")).toBeDisabled();

  await app.getButton("Yours 12").click();
  await app.getButton("Remove").click();
  await app.expectHash(new RegExp(`own=${drawings.slice(0, 11).join(".")}(&|$)`));
  await expect(app.getButton("Add to set")).toBeEnabled();
});

test("on a phone the prediction is beside the drawing, and long names fit the page", async ({ app, page }) => {
  await page.setViewportSize({ width: 390, height: 844 });
  await app.open("#/pictionary?sequences=800&labelledFrames=40");
  const drawings = readProjectFile("data/pictionary.txt").split("\n\n").slice(0, 8);
  const text = drawings.map((drawing, index) => drawing.replace(/^.*/, `${index + 1}_`.padEnd(40, "W"))).join("\n");
  await app.fileInput.setInputFiles(createTextFile("mine.txt", text));
  await expect(app.getButton("Remove mine.txt")).toBeVisible();
  await app.waitForReady();
  await app.train();
  await expect(app.getPanel("field").getByRole("heading")).toHaveText(/^Predicted: 4_W+…$/);
  const { x, width } = await app.getPanel("confusion").getByRole("table").boundingBox();
  expect(x + width).toBeLessThanOrEqual(390);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(390);
});

test("a file of drawings loads with escaped names, and a malformed file keeps the run", async ({ app }) => {
  await app.open(FAST_LINK);
  const drawings = readProjectFile("data/pictionary.txt").split("\n\n");
  const validText = [drawings[30], drawings[31].replace(/^.*/, "<i>seat</i>")].join("\r\n\r\n");
  await app.fileInput.setInputFiles(createTextFile("mine.txt", validText));
  await expect(app.getButton("Remove mine.txt")).toBeVisible();
  await app.waitForReady();
  await app.train();
  await expect(getPrediction(app)).toHaveText("<i>seat</i>");

  const finalStep = await app.readStep();
  const malformedText = drawings.slice(0, 2).join("\n\n").replace("#....#..", "#..x.#..");
  await app.fileInput.setInputFiles(createTextFile("malformed.txt", malformedText));
  await expect(app.alert).toHaveText(/malformed\.txt was not loaded.*line 4 .* holds 'x'/);
  await expect(getPrediction(app)).toHaveText("<i>seat</i>");
  expect(await app.readStep()).toBe(finalStep);
});

test("the digits dataset loads on demand, and a digit drawn on the pad is classified", async ({ app, page }) => {
  await app.open("#/digits?sequences=1000&labelledFrames=500&states2=60");
  await app.train();
  await dragInPanel(app, "pad", [0.2, 0.2], [0.75, 0.2], [0.4, 0.85]);
  await expect(getPrediction(app)).toHaveText("7");
  await expect(page.getByText("predicted as 7")).toBeVisible();
});
