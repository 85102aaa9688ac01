// The tools that compare runs: pins, rewinding and sweeps.
import { parseCsv } from "../support/csv.js";
import { SELECTORS } from "./support/app.js";
import { expect, test } from "./support/fixtures.js";
import { failNextWorker } from "./support/workers.js";

const FAST_LINK = "#/sinusoids?warmUp=0&cases=200&steps=40";

test.describe("pins", () => {
  /** Returns the description of each curve of the objective, such as "from 0.1 to 0.9", by the curve's name. */
  async function readObjectiveCurves(app) {
    const matches = (await app.readPlotDescription("objective")).matchAll(/\. ([^.]+): (from \S+ to \S+)(?=\.)/g);
    return Object.fromEntries(matches.map(([, name, description]) => [name, description]));
  }

  test("the previous run and a pinned run appear only on charts of the same metric", async ({ app, page }) => {
    const readOverlayNames = async (id) => (await app.readPlotDescription(id)).match(/A: |Previous run/g);
    const getPreviousCurves = (id) => app.getPanel(id).locator(SELECTORS.previousCurve);
    async function changeSettings(query) {
      await app.setHash(`#/discontinuities?cases=300&${query}`);
      await app.expectStep(0);
      await app.waitForReady();
    }

    await app.open("#/discontinuities?preset=competing&cases=300");
    await app.takeSteps(1);
    await changeSettings("seed=1");
    await expect(getPreviousCurves("score")).toHaveCount(1);
    await expect(getPreviousCurves("objective")).toHaveCount(0);

    await app.takeSteps(1);
    await app.selectTool("Pin this run");
    await changeSettings("preset=competing&seed=2");
    expect(await readOverlayNames("score")).toEqual(["A: "]);
    expect(await readOverlayNames("objective")).toBeNull();
    await app.selectTool("Export a chart…");
    await expect(page.locator(".exportable-chart p")).toHaveText(/Preset .*ompet.* 300, seed 2, step 0$/);
  });

  test("a pinned run stays under later runs, named by its differences, until it is removed", async ({ app, page }) => {
    const pinName = "A: Hidden units 32";
    await app.open(FAST_LINK);
    await app.train();
    const pinnedCurve = (await readObjectiveCurves(app))["Held out"];
    await app.selectTool("Pin this run");
    for (const unitCount of ["3", "5"]) {
      await app.getSlider("Hidden units").fill(unitCount);
      await app.expectStep(0);
      await app.train();
      const curves = await readObjectiveCurves(app);
      expect(curves[pinName]).toBe(pinnedCurve);
      expect(curves["Held out"]).not.toBe(pinnedCurve);
    }
    await expect(page.getByText(pinName)).toBeVisible();
    await app.selectTool("Remove pin A");
    await expect.poll(async () => Object.keys(await readObjectiveCurves(app))).toEqual(["Training", "Held out"]);
  });
});

test.describe("rewinding", () => {
  const captureDashboard = async (app) => ({ score: await app.readScore(), panels: await app.capturePanels() });

  test("shows every panel of a top-speed run as it was, and leaves the run unchanged", async ({ app, page }) => {
    await app.open("#/sinusoids?warmUp=0");
    await app.takeSteps(2);
    const earlyDashboard = await captureDashboard(app);
    await app.reset();
    await app.train();
    const finalDashboard = await captureDashboard(app);
    expect(finalDashboard).not.toEqual(earlyDashboard);

    const slider = app.getSlider("Rewind");
    await slider.fill("2");
    await expect(page.getByText("Back at step 2")).toBeVisible();
    expect(await captureDashboard(app)).toEqual(earlyDashboard);
    let entryCount = 0;
    for (; (await slider.inputValue()) !== "200"; entryCount++) await slider.press("ArrowRight");
    expect(entryCount).toBeGreaterThanOrEqual(18);
    expect(await captureDashboard(app)).toEqual(finalDashboard);

    await slider.click();
    await expect(page.getByText(/Back at step (9|10)\d?/)).toBeVisible();
    await app.getButton("Train").click();
    await app.expectStep(400);
    await app.waitForCompletion();
    await expect(slider).toHaveValue("400");
  });

  test("shows the same panels for a run restored by a reload as for single steps", async ({ app, page }) => {
    await app.open("#/sinusoids?warmUp=0");
    await app.takeSteps(5);
    const expected = await captureDashboard(app);
    await app.reset();
    await app.takeSteps(3);
    await app.reload();
    expect(await app.readStep()).toBe(3);
    await app.train();
    await app.getSlider("Rewind").fill("5");
    await expect(page.getByText("Back at step 5")).toBeVisible();
    expect(await captureDashboard(app)).toEqual(expected);
    await app.expectWorkerCount(1);
  });

  test("keeps 120 timeline entries of a long run, spread from its start to its end", async ({ app, page }) => {
    await app.open("#/sinusoids?warmUp=0&cases=200&steps=10&units=2");
    await page.locator(SELECTORS.stepButton).evaluate((button) => {
      for (let index = 0; index < 150; index++) button.click();
    });
    await app.expectStep(150);
    const steps = await app.getSlider("Rewind").evaluate(async (slider) => {
      const steps = [150];
      while (slider.valueAsNumber > 0) {
        slider.stepDown();
        slider.dispatchEvent(new Event("input"));
        await new Promise((resolve) => setTimeout(resolve));
        steps.push(slider.valueAsNumber);
      }
      return steps;
    });
    expect(steps).toHaveLength(120);
    const gaps = steps.slice(1).map((step, index) => steps[index] - step);
    expect(Math.max(...gaps)).toBeLessThanOrEqual(3);
  });
});

test.describe("sweeps", () => {
  async function startSweep(app, { label, values, seedCount }) {
    await app.selectTool("Sweep…");
    await app.dialog.getByRole("combobox", { name: "Parameter" }).selectOption({ label });
    await app.dialog.getByLabel(/^Values/).fill(values);
    await app.dialog.getByLabel("Seeds").fill(String(seedCount));
    await app.getButton("Run the sweep").click();
  }

  const getStatus = (app) => app.dialog.getByRole("status");
  const downloadRows = async (app) => parseCsv((await app.downloadWithButton("Save CSV")).buffer);

  test.beforeEach(({ app }) => app.open(FAST_LINK));

  test("gives the mean and standard deviation of runs that the page reproduces", async ({ app, secondApp }) => {
    await startSweep(app, { label: "Noise", values: "1, 99", seedCount: 2 });
    await expect(app.alert).toContainText("“Noise” must be");
    await app.getButton("Close").click();

    await startSweep(app, { label: "Noise", values: "1, 0.1", seedCount: 2 });
    await expect(getStatus(app)).toHaveText("4 of 4 runs done");
    const rows = await downloadRows(app);
    const summaries = rows.map(({ value, seed, status }) => `${value} ${seed} ${status}`);
    expect(summaries).toEqual(["0.1 1 done", "1 1 done", "0.1 2 done", "1 2 done"]);
    const [firstScore, secondScore] = [rows[1], rows[3]].map(({ score }) => Number(score));
    const mean = (firstScore + secondScore) / 2;
    const standardDeviation = Math.abs(firstScore - secondScore) / Math.SQRT2;
    const cells = app.dialog.getByRole("row").last().getByRole("cell");
    await expect(cells).toHaveText([mean.toFixed(3), standardDeviation.toFixed(3), "2"]);
    expect(String((await app.downloadWithButton("Save SVG")).buffer)).toMatch(/>± 1 standard deviation<.*>Mean</);
    await app.getButton("Close").click();
    expect(await app.readStep()).toBe(0);

    await secondApp.open(rows[3].link);
    await secondApp.train();
    await expect(secondApp.score).toHaveText(secondScore.toFixed(3));
  });

  test("reports a failed run in the chart, the table and the CSV", async ({ app, context }) => {
    await failNextWorker(context);
    await startSweep(app, { label: "Hidden units", values: "1, 2", seedCount: 1 });
    await expect(getStatus(app)).toHaveText("1 of 2 runs done, 1 failed");
    await expect(app.dialog.getByRole("cell", { name: /0 and 1 failed. The training worker stopped/ })).toBeVisible();
    await expect(app.dialog.locator(SELECTORS.marker)).toHaveText("1failed");
    const failedRow = (await downloadRows(app)).find(({ status }) => status === "failed");
    expect(failedRow).toMatchObject({ score: "", error: expect.stringContaining("stopped") });
  });

  test("continues while its dialog is closed; Cancel frees its workers and keeps results", async ({ app, page }) => {
    await startSweep(app, { label: "Steps", values: "10, 99999, 100000", seedCount: 2 });
    await app.getButton("Close").click();
    await app.selectTool("Sweep…");
    await expect(getStatus(app)).toHaveText(/^[1-9]/);
    await expect.poll(() => page.workers().length).toBeGreaterThanOrEqual(3);
    await app.getButton("Cancel").click();
    await expect(getStatus(app)).toHaveText(/^(1 of 6 runs done, 5|2 of 6 runs done, 4) cancelled$/);
    await app.expectWorkerCount(1);
  });
});
