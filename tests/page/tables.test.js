// A user's table, from the drop to the download of its features.
import { formatTable, generateRows, sampleRelatedPair } from "../support/tables.js";
import { SELECTORS } from "./support/app.js";
import { expect, test } from "./support/fixtures.js";
import { createTwoColumnCsv } from "./support/inputs.js";

const MISSING_FILE_REQUEST = "for a file that this browser does not have";
const MARKUP = "<img src=x onerror=alert(1)>";

/**
 * Returns CSV text as a German spreadsheet saves it: a byte order mark, a title, semicolons and decimal commas.
 * `Square` is the square of `Lean, left`, and is missing in row 7.
 */
function createSurveyCsv() {
  const rows = Array.from({ length: 300 }, (_, rowIndex) => {
    const [lean, first, second] = [Math.SQRT2, Math.PI, Math.E].map((stride) => ((rowIndex * stride) % 1) * 2 - 1);
    const fields = [lean, first, lean ** 2, second].map((value) => value.toFixed(4).replace(".", ","));
    return [rowIndex + 1, "=1+1", ...(rowIndex === 6 ? fields.with(2, "") : fields)].join(";");
  });
  return ["\ufeffSurvey of 2024", "", `ID;@who;Lean, left;${MARKUP};Square;Other`, ...rows].join("\r\n");
}

async function dropFile(page, name, text) {
  const dataTransfer = await page.evaluateHandle(
    ([name, text]) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([text], name));
      return transfer;
    },
    [name, text],
  );
  await page.locator(SELECTORS.fileDropTarget).locator("label").dispatchEvent("drop", { dataTransfer });
}

async function dropSurvey(app) {
  await dropFile(app.page, "survey.csv", createSurveyCsv());
  await expect(app.getPanel("columns")).toBeVisible();
}

const getCheckbox = (page, name) => page.getByRole("checkbox", { name, exact: true });

const readSelectedColumns = (app) =>
  app
    .getPanel("columns")
    .locator("input:checked")
    .evaluateAll((checkboxes) => checkboxes.map(({ ariaLabel }) => ariaLabel));

const expectSelectedColumns = (app, expected) => expect.poll(() => readSelectedColumns(app)).toEqual(expected);

test.beforeEach(({ app }) => app.open("#/senses"));

test("a dropped table is previewed, its columns selected, and its features downloaded", async ({ app, page }) => {
  await dropSurvey(app);
  await expect(app.getPanel("columns")).toContainText("300 rows, 6 columns. 1 row left out");
  await expectSelectedColumns(app, [
    "Lean, left in View A",
    `${MARKUP} in View A`,
    "Square in View B",
    "Other in View B",
  ]);
  await expect(app.getPanel("columns").locator("img")).toHaveCount(0);

  await app.getButton("Clear View B").click();
  await expect(page.getByText("Select a column for “View B”.")).toBeVisible();
  await getCheckbox(page, "Square in View B").click();
  await app.expectHash(/viewB=Square$/);
  await app.waitForReady();
  await app.train();
  expect(await app.readScore()).toBeGreaterThan(0.95);
  await expect(page.locator(SELECTORS.scoreboard)).toHaveText(/Shuffled.*Linear CCA.*PCA/);

  const { name, buffer } = await app.downloadWithButton("Download the features");
  const lines = String(buffer).trimEnd().split("\n");
  expect(name).toBe("features.csv");
  expect(lines).toHaveLength(301);
  expect(lines[0]).toBe("row,line,ID,'@who,Other,split,A1,B1");
  expect(lines[7]).toMatch(/^7,10,7,'=1\+1,"[-\d,]+",unused,[-\d.]+,$/);
});

test("a rejected file or column selection keeps the trained run", async ({ app, page }) => {
  await dropSurvey(app);
  await app.train();
  const result = await app.readResult();
  await dropFile(page, "tiny.csv", "a,b\n1,2\n4,3\n");
  await expect(app.alert).toHaveText(/tiny\.csv was not loaded.*too small to score/);
  await app.setHash("#/senses?viewA=square&viewB=Square");
  await expect(app.alert).toContainText('"Square" is in both');
  expect(await app.readResult()).toEqual(result);
  await expect(app.getButton("Remove survey.csv")).toBeVisible();
});

test("a second table loads while the views name columns of the first", async ({ app, page }) => {
  await dropSurvey(app);
  await getCheckbox(page, "Other in View A").click();
  await app.expectHash(/viewA/);
  await dropFile(page, "another.csv", createTwoColumnCsv());
  await expectSelectedColumns(app, ["p in View A", "q in View B"]);
  await app.expectHash("#/senses");

  await page.getByLabel("Table is a recording").click();
  await expectSelectedColumns(app, ["p in Inputs", "q in Inputs"]);
  await app.getButton("Remove another.csv").click();
  await expect(app.getPanel("senseA")).toBeVisible();
});

test("an untrained configuration keeps the table, and Back restores the trained run", async ({ app, page }) => {
  await dropSurvey(app);
  await app.train();
  const { score, step } = await app.readResult();
  await app.presetSelect.selectOption("digits");
  await expect(page.getByText("Your file replaces")).toBeVisible();
  await app.waitForReady();
  await app.reload();
  await expect(app.getButton("Remove survey.csv")).toBeVisible();
  expect(await app.readStep()).toBe(0);
  await page.goBack();
  await app.expectStep(step);
  expect(await app.readScore()).toBe(score);
});

test("an exercise shows no explanation while a table replaces its dataset", async ({ app, page }) => {
  const prompt = app.exercisePrompt;
  await dropSurvey(app);
  await page.getByRole("link", { name: "Remove the hidden layer" }).click();
  await expect(prompt).toContainText("about the built-in data");
  await app.waitForReady();
  await app.train();
  await expect(prompt.locator(".explanation, form")).toHaveCount(0);

  await prompt.getByRole("button", { name: "Remove survey.csv" }).click();
  await expect(app.getPanel("senseA")).toBeVisible();
  // The button takes the position of the one just clicked, so the page would discard a click as a double click.
  await app.getButton("Find out").press("Enter");
  await expect(prompt.locator(".explanation")).toBeVisible();
  expect(await app.readScore()).toBeLessThan(0.3);
});

test("a preset keeps the column selection, and a pin names its data", async ({ app, page }) => {
  await dropSurvey(app);
  await page.getByLabel("Table is a recording").click();
  await getCheckbox(page, "Square in Inputs").click();
  await app.expectHash(/viewA/);
  await app.waitForReady();
  const selectedColumns = await readSelectedColumns(app);
  await app.presetSelect.selectOption("nothingShared");
  await app.expectHash(/nothingShared/);
  await app.waitForReady();
  expect(await readSelectedColumns(app)).toEqual(selectedColumns);

  await app.train();
  await app.selectTool("Pin this run");
  await expect(page.getByText("A: these settings")).toBeVisible();
  await dropSurvey(app);
  await expect(page.getByText("A: An earlier survey.csv")).toBeVisible();
  await app.getButton("Remove survey.csv").click();
  await expect(page.getByText("A: survey.csv")).toBeVisible();
});

test("a link whose table is missing asks for it, and scores nothing until it is loaded", async ({ app, page }) => {
  await app.setHash("#/senses?viewA=square&viewB=Other&pairNext=true");
  await expect(page.getByText(MISSING_FILE_REQUEST)).toBeVisible();
  await app.getButton("Train").click();
  await expect(app.alert).toContainText(MISSING_FILE_REQUEST);
  await expect(app.getPanel("senseA")).toHaveCount(0);
  await dropSurvey(app);
  await expectSelectedColumns(app, ["Square in This row", "Other in Next row"]);
  await expect(page.getByText(MISSING_FILE_REQUEST)).toHaveCount(0);
});

test("a preset returns to the built-in data from a link whose table is missing", async ({ app }) => {
  await app.setHash("#/senses?viewA=square");
  await expect(app.inputColumn).toContainText(MISSING_FILE_REQUEST);
  await app.presetSelect.selectOption("crosstalk");
  await app.expectHash("#/senses?preset=crosstalk");
  await expect(app.getPanel("senseA")).toBeVisible();
});

test("the preview lists what was left out, and overrules a missing-value code", async ({ app, page }) => {
  const rows = generateRows(1, 200, (sample, index) => (index % 50 === 0 ? [-999, 1] : sampleRelatedPair(sample)));
  await dropFile(page, "coded.csv", formatTable("Title\na,b", rows));
  await expect(app.getPanel("columns")).toContainText("-999 read as missing");
  await app.getButton("Preview coded.csv").click();
  const dialog = page.getByRole("dialog");
  await expect(dialog.getByRole("region", { name: "Lines left out: 5" })).toContainText("above the header");
  await dialog.getByLabel("Missing codes").fill("none");
  await expect(dialog.getByRole("region", { name: "Lines left out: 1" })).toBeVisible();
  await dialog.getByRole("button", { name: "Apply" }).click();
  await app.expectHash("#/senses?missing=none");
  await expect(app.getPanel("columns")).not.toContainText("missing");
});

test("a rejected table is corrected in its preview, and one in another encoding is refused", async ({ app, page }) => {
  await dropFile(page, "wide.csv", formatTable("a,b", [...generateRows(1, 301, sampleRelatedPair), [1, 2, 3]]));
  await expect(app.alert).toContainText("line 303 of the table has 3 cells");
  await app.getButton("Preview wide.csv").click();
  await page.getByLabel("Skip lines").fill("303");
  await page.getByRole("button", { name: "Apply" }).click();
  await expect(app.getButton("Remove wide.csv")).toBeVisible();
  await app.expectHash("#/senses?skipLines=303");

  const buffer = Buffer.from("price,b\n£1,2\n", "latin1");
  await app.fileInput.setInputFiles({ name: "prices.csv", mimeType: "text/csv", buffer });
  await expect(app.alert).toContainText("Windows-1252");
});

test("the columns of a wide recording are selected by pattern, by search and by range", async ({ app, page }) => {
  const names = Array.from({ length: 600 }, (_, index) => `n${index}`);
  const rows = Array.from({ length: 150 }, (_, row) => names.map((_, column) => Math.sin(row / 9 + column ** 2)));
  await app.setHash("#/senses?pairNext=true");
  await dropFile(page, "wide.csv", formatTable(names.join(), rows));
  await page.getByLabel("Inputs (600)").fill("n5??");
  await page.keyboard.press("Enter");
  await expect(page.getByLabel("Inputs (100)")).toBeVisible();
  await page.getByLabel("Search").fill("n599");
  await getCheckbox(page, "n599 in Inputs").click();
  await expect(page.getByLabel("Inputs (99)")).toHaveValue("n500:n598");
});
