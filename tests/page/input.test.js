// Typed numbers, error messages, double clicks, the keyboard focus, and layout with long or overlapping content.
import { expect, PHONE, test } from "./support/fixtures.js";
import { createDrawingsFile, TWO_DRAWINGS_LINK } from "./support/inputs.js";

async function enterNumber(app, label, text) {
  await app.getNumberInput(label).fill(text);
  await app.getNumberInput(label).press("Enter");
}

test("arrow keys step a number as its slider does, within its range", async ({ app }) => {
  await app.open("#/stereogram?density=0.3&layers=2");
  await app.getNumberInput("Hidden layers").press("ArrowUp");
  await app.getNumberInput("Dot density").press("ArrowUp");
  await app.expectHash("#/stereogram?density=0.4&layers=2");
  await app.getNumberInput("Disparity").fill("0.3");
  await app.getNumberInput("Disparity").press("ArrowDown");
  await expect(app.getNumberInput("Disparity")).toHaveValue("0.29");
  await expect(app.alert).not.toBeAttached();
});

test("a number may have separators or a minus sign, and an error names its label", async ({ app }) => {
  await app.open("#/stereogram");
  await enterNumber(app, "Seed", "1,000");
  await enterNumber(app, "Dot density", "0,25");
  await enterNumber(app, "Disparity", "−0.25");
  await app.expectHash("#/stereogram?density=0.25&disparity=-0.25&seed=1000");
  await enterNumber(app, "Hidden units", "many");
  await app.expectOnlyAlert(/^“Hidden units” must be an integer from 1 to 128, not "many"/);
});

test("the second click of a double click does not reach a button that has just appeared", async ({ app, page }) => {
  await app.open("#/painting");
  const { x, y, width, height } = await app.getButton("Clear").boundingBox();
  const point = [x + width - 4, y + height / 2];
  await page.mouse.click(...point);
  const restoreButton = app.getButton("Restore");
  await expect(restoreButton).toBeVisible();
  expect(await page.evaluate((point) => document.elementFromPoint(...point).textContent, point)).toBe("Restore");
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
  await app.waitForEffects();
  await expect(page.getByLabel("Word", { exact: true })).toHaveValue("");
  await restoreButton.press("Enter");
  await expect(page.getByLabel("Word", { exact: true })).not.toHaveValue("");
});

test("a double click on a button that stays acts twice", async ({ app }) => {
  await app.open("#/sinusoids");
  await app.getButton("Step").dblclick();
  await app.expectStep(2);
});

test("the focus stays nearby when its button is removed", async ({ app, page }) => {
  await app.open("#/sinusoids?colour=red");
  await app.getButton("Dismiss").press("Enter");
  await expect(page.getByRole("main")).toBeFocused();
  await page.getByRole("link", { name: "Allow only two outputs" }).press("Enter");
  await expect(app.exercisePrompt).toBeFocused();
  await app.getButton("Close").press("Enter");
  await expect(page.locator(".headline")).toBeFocused();
  await page.keyboard.press("Tab");
  await expect(app.presetSelect).toBeFocused();
});

test.describe("on a phone", () => {
  test.use(PHONE);

  test("no tooltip covers the front page's demo while a word is typed", async ({ app, page }) => {
    await app.open("#/");
    const wordInput = page.getByLabel("Word", { exact: true });
    await wordInput.tap();
    await expect(wordInput).toBeFocused();
    await expect(page.getByRole("tooltip")).toHaveCount(0);
  });

  test("long class names do not widen the confusion matrix", async ({ app, page }) => {
    const names = ["W".repeat(40), "a rather long name for a small drawing"];
    await app.open(TWO_DRAWINGS_LINK);
    await app.fileInput.setInputFiles(createDrawingsFile("long.txt", names));
    await expect(page.getByRole("rowheader", { name: /^WWW/ })).toBeVisible();
    const { x, width } = await app.getPanel("confusion").getByRole("table").boundingBox();
    expect(x + width).toBeLessThan(PHONE.viewport.width);
    await app.expectNoHorizontalOverflow();
  });
});
