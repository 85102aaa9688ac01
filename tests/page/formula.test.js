// The formula editor, in `stereogram`.
import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { parseCsv } from "../support/csv.js";
import { resolveProjectPath } from "../support/files.js";
import { CLIPBOARD_ACCESS, expect, PHONE, test } from "./support/fixtures.js";

test.use(CLIPBOARD_ACCESS);

const SMALL_RUN = "#/stereogram?cases=200&steps=100";
/** Has a comma, line breaks, `#`, `+`, `&`, `|` and characters of several UTF-8 and UTF-16 lengths. */
const FORMULA = `# τ & 😀 | step 7 | #/shift
weight = 0.5
signal = sum(log(var(a + b, 0)))
noise = sum(log(var(a - b, 0)))
weight * (noise - signal)`;

const formatFormulaLink = (formula) => `${SMALL_RUN}&${new URLSearchParams({ formula })}`;
const getEditor = ({ page }) => page.getByRole("region", { name: "Formula editor" });
const getCode = (app) => getEditor(app).getByRole("textbox");
const getStatus = (app) => getEditor(app).getByRole("status");
const expectCode = (app, text) => expect(getCode(app).locator(".cm-line")).toHaveText(text.split("\n"));

async function expectAppliedFormula(app, expected) {
  const readFormula = async () => new URLSearchParams((await app.readHash()).split("?")[1]).get("formula");
  await expect.poll(readFormula).toBe(expected);
}

async function openEditor(app, link) {
  await app.open(link);
  await app.getButton("Your own loss").click();
  await expect(getCode(app)).toBeFocused();
}

async function replaceCode(app, text) {
  await getCode(app).press("Control+a");
  await app.page.keyboard.insertText(text);
}

test("a typed loss trains, is typeset and charted, and replaces the objective's control", async ({ app, page }) => {
  await openEditor(app, "#/stereogram?steps=400&objective=modelOne&kappa=0.25");
  await expect(getCode(app)).toContainText("kappa = 0.25");
  await app.speedSelect.selectOption("Top");
  await replaceCode(app, FORMULA);
  await expect(getEditor(app).locator("math")).toHaveCount(4);
  await page.keyboard.press("Control+Enter");
  await app.waitForCompletion();
  expect(await app.readScore()).toBeGreaterThan(0.8);
  await expect(page.locator(".panel-row", { has: app.getPanel("terms") })).toContainText("noise");
  await expect(app.getPanel("terms")).toBeInViewport({ ratio: 1 });

  await page.keyboard.press("Escape");
  await expect(app.getButton("Your own loss")).toBeFocused();
  await expect(page.getByRole("combobox", { name: "Objective" })).toHaveCount(0);
  await page.keyboard.press("Enter");
  await app.getButton("Remove").click();
  await expectAppliedFormula(app, null);
  await expectCode(app, FORMULA);
});

test("an invalid draft is marked, is not applied, and outlasts other changes and a reload", async ({ app, page }) => {
  const draft = "𝑥 = 1 # 😀\n𝑥 * mean(a @ b)";
  await openEditor(app, formatFormulaLink(FORMULA));
  await replaceCode(app, draft);
  await expect(getStatus(app)).toHaveText(/^Line 2, column 11: the shapes \[64, 1\] and \[64, 1\]/);
  await expect.poll(async () => (await page.locator(".cm-lintRange").allTextContents()).join("")).toBe("a @ b");
  await page.keyboard.press("Control+Enter");
  await app.getButton("New seed").click();
  await app.expectHash(/seed=/);
  await page.goBack();
  await app.reload();
  await expectCode(app, draft);
  await expectAppliedFormula(app, FORMULA);

  await page.getByLabel("Start from").selectOption("VICReg");
  await expect(app.getSlider("variance_weight")).toBeVisible();
  for (const expected of [draft, FORMULA]) {
    await getEditor(app).getByRole("button", { name: "Undo" }).click();
    await expectCode(app, expected);
  }
});

test("a link's invalid formula is reported and can be repaired", async ({ app, page }) => {
  await page.goto(formatFormulaLink("mean(a^2)"));
  await app.expectOnlyAlert(/line 1, column 7: `\^` is not an operator/);
  await app.getButton("Your own loss").click();
  await expectCode(app, "mean(a^2)");
  await replaceCode(app, FORMULA);
  await app.getButton("Apply and train").click();
  await expect(app.getPanel("terms")).toBeVisible();
  await expect(app.alert).toHaveCount(0);
});

test("functions and earlier names are completed, and Enter after a whole name starts a line", async ({ app, page }) => {
  await openEditor(app, SMALL_RUN);
  await replaceCode(app, "difference = a - ");
  await page.keyboard.type("b\nlogsu");
  for (const [completion, nextText] of [
    ["logsumexp", "diff"],
    ["difference", ")"],
  ]) {
    const option = page.locator(".cm-tooltip-autocomplete").getByRole("option").first();
    await expect(option).toContainText(completion);
    await option.click();
    await page.keyboard.type(nextText);
  }
  await expectCode(app, "difference = a - b\nlogsumexp(difference)");
});

test("a loss that diverges stops, and its term is marked", async ({ app, page }) => {
  await openEditor(app, formatFormulaLink("fit = var(a - b)\nroot = sum(sqrt(a - a))\nfit + root"));
  await app.getButton("Apply and train").click();
  await app.expectOnlyAlert(/term `root`/);
  await expect(getStatus(app)).toHaveText(/^Line 2: `root`/);
  await expect(page.locator(".cm-line:has(.cm-lintRange)")).toHaveText(/^root = /);
});

test("a constant is a slider that edits the text, and can be swept", async ({ app }) => {
  await openEditor(app, `${formatFormulaLink(FORMULA)}&formula.weight=2`);
  await app.getSlider("weight").press("ArrowRight");
  await expectCode(app, FORMULA.replace("0.5", "3"));
  await expectAppliedFormula(app, FORMULA.replace("0.5", "3"));

  await app.selectTool("Sweep…");
  await app.dialog.getByRole("combobox", { name: "Parameter" }).selectOption("weight");
  await app.dialog.getByLabel("Values").fill("-1, 1");
  await app.dialog.getByLabel("Seeds").fill("1");
  await app.getButton("Run the sweep").click();
  await expect(app.dialog.getByRole("status")).toHaveText("2 of 2 runs done");
  const rows = parseCsv((await app.downloadWithButton("Save CSV")).buffer);
  expect(rows.map(({ value }) => value)).toEqual(["-1", "1"]);
  for (const { value, objective, "term.signal": signal, "term.noise": noise } of rows) {
    expect(Number(objective)).toBeCloseTo(value * (signal - noise), 3);
  }
});

test("the saved run and the result line repeat a formula", async ({ app, page, secondApp, siteUrl }, testInfo) => {
  await app.open(formatFormulaLink(FORMULA));
  await app.train();
  await app.getButton("Share").click();
  await app.getButton("Copy result").click();
  await expect(page.getByText("Result copied")).toBeVisible();
  const resultLine = await page.evaluate(() => navigator.clipboard.readText());
  const linksPath = testInfo.outputPath("links.txt");
  writeFileSync(linksPath, `${resultLine}\n`);
  const { stdout } = spawnSync(process.execPath, [resolveProjectPath("lib/command.js"), "run", "--links", linksPath]);
  const [{ formula, step, score }] = parseCsv(stdout);
  expect([formula, step]).toEqual([FORMULA, "100"]);
  expect(resultLine).toContain(`score ${Number(score).toFixed(3)}`);

  await page.keyboard.press("Escape");
  await secondApp.open(`${siteUrl}#/stereogram`);
  await secondApp.openRun(await app.saveRun());
  await secondApp.expectStep(100);
  await expectAppliedFormula(secondApp, FORMULA);
});

test("markup and TeX in a formula stay text, and the deepest formula is shown", async ({ app, page }) => {
  const markup = String.raw`<img src=x onerror=alert(1)><a href=x>\href{x}{y}</a>`;
  const deepLines = `x = ${"abs(a / (".repeat(19)}b${"))".repeat(19)}\ny = a${".T".repeat(3000)}`;
  await openEditor(app, formatFormulaLink(`href = 2 # ${markup}\n${deepLines}\nurl = var(a - b)\nhref * url`));
  await expect(getCode(app)).toContainText(markup);
  await expect(getEditor(app).locator("math")).toHaveCount(4);
  await expect(getEditor(app)).toContainText("too long to typeset");
  await replaceCode(app, `mean(a) ${markup}`);
  await expect(getStatus(app)).toHaveText(/^Line 1/);
  await expect(page.locator("[onerror], [href=x], [src=x]")).toHaveCount(0);
});

test.describe("on a phone", () => {
  test.use(PHONE);

  test("the editor and its reference fit the width", async ({ app }) => {
    await openEditor(app, SMALL_RUN);
    await expect(getCode(app)).toBeInViewport();
    await app.expectNoHorizontalOverflow();
    await app.page.getByRole("tab", { name: "Reference" }).tap();
    await app.getButton("roll").tap();
    await expect(getEditor(app)).toContainText("roll(x, shift, axis)");
    await app.expectNoHorizontalOverflow();
  });
});
