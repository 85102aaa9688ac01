// What a sweep's form accepts, and what its report says about the settings and scores.
import { parseCsv } from "../support/csv.js";
import { expect, test } from "./support/fixtures.js";

async function openSweepForm(app, label) {
  await app.selectTool("Sweep…");
  await app.dialog.getByRole("combobox", { name: "Parameter" }).selectOption({ label });
  await app.dialog.getByLabel("Seeds").fill("1");
}

async function runSweep(app, runCount) {
  await app.getButton("Run the sweep").dblclick();
  await expect(app.dialog.getByRole("status")).toHaveText(`${runCount} of ${runCount} runs done`);
}

const downloadRows = async (app) =>
  parseCsv((await app.captureDownload(() => app.getButton("Save CSV").first().click())).buffer);

test("a swept preset replaces the page's settings, so a negative control fails", async ({ app }) => {
  await app.open("#/stereogram?gap=2&seed=3");
  await openSweepForm(app, "Preset");
  for (const checkbox of await app.dialog.getByRole("checkbox").all()) await checkbox.uncheck();
  await app.dialog.getByLabel("Overlapping patches").check();
  await runSweep(app, 1);
  const [row] = await downloadRows(app);
  expect(row).toMatchObject({ link: "#/stereogram?preset=overlap&seed=3", label: "Overlapping patches" });
  expect(Number(row.score)).toBeLessThan(0.3);
});

test("a report names its fixed settings, and collapses while the page has others", async ({ app }) => {
  await app.open("#/sinusoids?warmUp=0&steps=10");
  await openSweepForm(app, "Training examples");
  await app.dialog.getByLabel(/^Values/).fill("100,200");
  await app.getButton("Run the sweep").click();
  await expect(app.alert).toHaveText(/could be one value or several/);
  await app.dialog.getByLabel(/^Values/).fill("200, 1,000");
  await runSweep(app, 2);
  expect((await downloadRows(app)).map(({ value }) => value)).toEqual(["200", "1000"]);
  const chart = app.dialog.getByRole("figure");
  await expect(chart).toContainText(/Sinusoids, (?=.*Warm-up steps 0)(?=.*Steps 10).*, seed 1, held out/);

  await app.setHash("#/sinusoids?warmUp=0&steps=20");
  await expect(app.dialog.getByText(/settings or files have changed.*Steps 10/)).toBeVisible();
  await expect(chart).toBeHidden();
  await app.setHash("#/sinusoids?warmUp=0&steps=10&cases=300");
  await expect(chart).toBeVisible();
});

test("scores of different measures get separate charts", async ({ app }) => {
  await app.open("#/contexts");
  await openSweepForm(app, "Scene");
  await runSweep(app, 2);
  await expect(app.dialog.getByRole("figure")).toHaveText([/^Purity by direction/, /^Accuracy, whole or broken/]);
  const measures = (await downloadRows(app)).map(({ measure }) => measure);
  expect(measures).toEqual(["Purity by direction", "Accuracy, whole or broken"]);
});

test("a chart names every category, however many there are", async ({ app }) => {
  await app.open("#/stereogram");
  await openSweepForm(app, "Preset");
  await app.getButton("Run the sweep").click();
  await app.getButton("Cancel").click();
  const presetLabels = await app.dialog.getByRole("rowheader").allTextContents();
  expect(presetLabels.length).toBeGreaterThan(7);
  const tickLabels = await app.dialog.locator(".tick").allTextContents();
  expect(tickLabels).toEqual(expect.arrayContaining(presetLabels));
});
