import { readProjectFile } from "../support/files.js";
import { CLIPBOARD_ACCESS, expect, test } from "./support/fixtures.js";
import { createDrawingsFile, TWO_DRAWINGS_LINK } from "./support/inputs.js";

test.use(CLIPBOARD_ACCESS);

const { version } = JSON.parse(readProjectFile("package.json"));

/** Clicks the copy button of the field `name` in the Share sheet, and returns the clipboard's text. */
async function copyField(app, name) {
  await app.getButton(`Copy ${name.toLowerCase()}`).click();
  await expect(app.page.getByText(`${name} copied`)).toBeVisible();
  return app.page.evaluate(() => navigator.clipboard.readText());
}

/** Opens the Share sheet, and waits for the copy of the link that this starts. */
async function openShareSheet(app) {
  await app.getButton("Share").click();
  await expect(app.page.getByText("Link copied")).toBeVisible();
}

test("Back and Forward go through configurations, and a drag is one history entry", async ({ app, page }) => {
  const readEntryCount = () => page.evaluate(() => history.length);
  const unitsInput = app.getNumberInput("Hidden units");
  await app.open("#/sinusoids");
  const initialEntryCount = await readEntryCount();
  await app.dragThrough(
    app.getSlider("Hidden units"),
    [0.05, 0.5].map((x) => [x, 0.5]),
  );
  const unitCount = await unitsInput.inputValue();
  await app.expectHash(`#/sinusoids?units=${unitCount}`);
  await app.getButton("New seed").click();
  await expect.poll(readEntryCount).toBe(initialEntryCount + 2);

  await page.goBack();
  await expect(app.seedInput).toHaveValue("1");
  await page.goBack();
  await app.expectHash("#/sinusoids");
  await page.goForward();
  await expect(unitsInput).toHaveValue(unitCount);
  await page.goForward();
  await expect(app.seedInput).not.toHaveValue("1");
  expect(await readEntryCount()).toBe(initialEntryCount + 2);
});

test("a result line reproduces a run with its drawing, and names a loaded file", async ({ app, page, secondApp }) => {
  await app.open(TWO_DRAWINGS_LINK);
  await app.toggleGrid.click();
  await app.train();
  await openShareSheet(app);
  expect((await copyField(app, "Result")).split(" | ")).toEqual([
    `Coherence Playground ${version}`,
    page.url(),
    expect.stringMatching(/^step [1-9]\d*$/),
    "CPU",
    `score ${(await app.readScore()).toFixed(3)}`,
  ]);
  expect(page.url()).toMatch(/=[01]{16,}/);
  await secondApp.open(page.url());
  await secondApp.train();
  expect(await secondApp.readRunBytes()).toBe(await app.readRunBytes());

  await app.fileInput.setInputFiles(createDrawingsFile("<b>mine.txt"));
  await expect(app.getButton("stripes")).toBeVisible();
  await openShareSheet(app);
  await expect(page.getByText("A link holds no files, so send <b>mine.txt with it.")).toBeVisible();
  expect(await copyField(app, "Result")).toMatch(/with the file "<b>mine.txt"$/);
});

test("an embed shows only the selected parts, through changes of settings and a reload", async ({ app, page }) => {
  await app.open("#/stereogram?seed=3");
  await openShareSheet(app);
  await page.getByText("Embed in a course page").click();
  await page.getByLabel("Hide the lesson").check();
  const controls = page.getByRole("group", { name: /Controls to show/ });
  await controls.getByRole("button", { name: "None", exact: true }).click();
  await controls.getByLabel("Dot density").check();
  await page.getByRole("checkbox", { name: "Objective" }).first().uncheck();
  const frameUrl = await page.evaluate(
    (html) => new DOMParser().parseFromString(html, "text/html").querySelector("iframe").getAttribute("src"),
    await copyField(app, "Code"),
  );

  await app.open(frameUrl);
  await app.getNumberInput("Dot density").fill("0.2");
  await page.keyboard.press("Enter");
  await expect(page).toHaveURL(frameUrl.replace("seed=3", "density=0.2&seed=3"));
  await app.reload();
  await expect(app.getPanel("score")).toBeVisible();
  await expect(page.locator(".control > label")).toHaveText(["Dot density"]);
  for (const selector of ['[data-panel="objective"]', "#lesson", "#seed", ".headline select", ".experiment", "a"]) {
    await expect(page.locator(selector).filter({ visible: true })).toHaveCount(0);
  }
});

test("an embed shows a selected advanced control, and offers none that could never appear", async ({ app, page }) => {
  await app.open("#/stereogram");
  await openShareSheet(app);
  await page.getByText("Embed in a course page").click();
  const controls = page.getByRole("group", { name: /Controls to show/ });
  await controls.getByRole("button", { name: "None", exact: true }).click();
  await expect(controls.getByLabel(/^Iterations with Optimiser: Conjugate gradients/)).toBeDisabled();
  await controls.getByLabel("Learning rate").check();
  await app.open(await page.getByRole("link", { name: "Preview in a new tab" }).getAttribute("href"));
  await expect(app.getSlider("Learning rate")).toBeVisible();
});

test("projector mode enlarges the text, and persists through Back and a reload", async ({ app, page }) => {
  await app.open("#/stereogram");
  const readHeadingHeight = async () => (await app.inputColumn.getByRole("heading", { level: 2 }).boundingBox()).height;
  const normalHeight = await readHeadingHeight();
  await app.getButton("New seed").click();
  await app.getButton("Share").click();
  await page.getByLabel("Projector mode").check();
  await expect(page.getByLabel("Copy this link")).not.toHaveValue(/projector/);
  await page.goBack();
  await expect(page).toHaveURL(/\?projector#\/stereogram$/);
  await app.reload();
  expect(await readHeadingHeight()).toBeGreaterThan(1.15 * normalHeight);
  await app.expectNoHorizontalOverflow();

  // Pointer positions must account for the zoom.
  await app.waitForEffects();
  const plot = page.getByRole("slider", { name: /^Disparity, on the figure/ }).last();
  const { x, y, width } = await plot.getByText("−0.5", { exact: true }).last().boundingBox();
  await page.mouse.click(x + width / 2, y - 30);
  await expect.poll(async () => Math.abs(Number(await plot.getAttribute("aria-valuenow")) + 0.5)).toBeLessThan(0.06);
});
