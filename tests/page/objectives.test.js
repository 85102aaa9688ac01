// The race of objectives: its lanes, their workers, and the graded exercises.
import { expect, PHONE, test } from "./support/fixtures.js";
import { killWorker } from "./support/workers.js";

const SMALL_RUN = "cases=100&width=2&batch=16";

const getTab = ({ page }, name) => page.getByRole("tab", { name });
const readLaneScores = (app, slot) => app.getPanel(`lane${slot}`).getByRole("definition").allTextContents();

test("a lane's switch removes its defence, and Edit copies the lane to an equal one", async ({ app, page }) => {
  await app.open(`#/objectives?${SMALL_RUN}&steps=60`);
  await app.getPanel("lane4").getByLabel("Predictor").uncheck();
  await expect(page.getByRole("heading", { name: "BYOL, no predictor" })).toBeVisible();
  expect(await app.readHash()).toContain("predictor4=false");
  await app.waitForReady();
  await page.getByRole("application").first().press("ArrowRight");
  await expect(page.locator(".point-card")).toHaveText(/^Point \d+Label\d$/);

  await getTab(app, "Formulas").click();
  await expect(app.getPanel("loss4")).toContainText("Grill and others 2020");
  await app.getPanel("loss4").getByRole("button", { name: "Edit" }).click();
  await expect(app.getPanel("laneFormula")).toBeInViewport();
  await app.train();
  expect(await readLaneScores(app, "Formula")).toEqual(await readLaneScores(app, 4));
  await getTab(app, "Comparison").click();
  await expect(page.locator(".panel-row", { has: app.getPanel("probes") })).toContainText("Your formula");
});

test("each lane has a worker, and the result is the same if one is killed", async ({ app, page }) => {
  await app.open(`#/objectives?${SMALL_RUN}&steps=40`);
  await app.train();
  await app.expectWorkerCount(5);
  const expected = await app.readRunBytes();

  await app.reset();
  await app.expectWorkerCount(1);
  await app.takeSteps(3);
  await app.expectWorkerCount(5);
  await killWorker(page.workers().at(-1));
  await app.train();
  await expect(app.alert).toHaveCount(0);
  expect(await app.readRunBytes()).toEqual(expected);
});

test("an exercise shows its verdict, and passes after one more term", async ({ app, page }) => {
  await app.open("#/objectives?preset=repulsion");
  const verdict = app.getPanel("laneFormula").getByRole("status");
  await expect(verdict).toHaveText("Not yet");
  await app.getButton("Your formula").click();
  await page.getByRole("region", { name: "Formula editor" }).getByRole("textbox").press("Control+End");
  await page.keyboard.press("Backspace");
  await page.keyboard.insertText(" + mean(logsumexp(2 * u @ v.T, axis=1))");
  await page.keyboard.press("Control+Enter");
  await expect(verdict).toHaveText("Passed");
  await expect(verdict).toBeInViewport();
});

test.describe("on a phone", () => {
  test.use(PHONE);

  test("every tab of five lanes fits the viewport's width", async ({ app }) => {
    await app.open(`#/objectives?${SMALL_RUN}&formula=mean(a*b)`);
    for (const name of ["Formulas", "Comparison", "Embeddings"]) {
      await getTab(app, name).click();
      await app.expectNoHorizontalOverflow();
    }
    await expect(app.getPanel("embeddingFormula")).toBeVisible();
  });
});
