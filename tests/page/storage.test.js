// Runs and files persist through navigation and reloads.
import { App } from "./support/app.js";
import { expect, test } from "./support/fixtures.js";
import { createDrawingsFile, TWO_DRAWINGS_LINK } from "./support/inputs.js";

const FAST_LINK = "#/sinusoids?steps=40";
/** The length of that link's schedule, with its warm-up. */
const TOTAL_STEPS = 340;

async function switchExperiment(app, id) {
  const title = await app.page.title();
  await app.experimentSelect.selectOption(id);
  await expect(app.page).not.toHaveTitle(title);
  await app.waitForReady();
}

test("a drawing, a file and a trained run persist through navigation and a reload", async ({ app, page }) => {
  await app.open(TWO_DRAWINGS_LINK);
  await app.fileInput.setInputFiles(createDrawingsFile("mine.txt"));
  await expect(app.getButton("stripes")).toBeVisible();
  const initialUrl = page.url();
  await app.toggleGrid.click();
  await expect(page).not.toHaveURL(initialUrl);
  const hashWithDrawing = await app.readHash();
  await app.train();
  const expected = await app.readRunBytes();

  await switchExperiment(app, "sinusoids");
  await switchExperiment(app, "pictionary");
  expect(await app.readRunBytes()).toBe(expected);
  await switchExperiment(app, "sinusoids");
  await app.reload();
  await switchExperiment(app, "pictionary");
  await app.expectHash(hashWithDrawing);
  expect(await app.readRunBytes()).toBe(expected);

  await app.getButton("Remove mine.txt").click();
  await app.expectStep(0);
  await app.reload();
  await expect(page.getByText("mine.txt")).toHaveCount(0);
  expect(await app.readStep()).toBe(0);
});

test("a run frozen and reloaded during training loses no step and ends on the same bits", async ({ app, page }) => {
  await app.open(FAST_LINK);
  await app.startTraining("Slow");
  const stepBeforeFreeze = await app.waitForStepAfter(3);
  const cdpSession = await page.context().newCDPSession(page);
  for (const state of ["frozen", "active"]) await cdpSession.send("Page.setWebLifecycleState", { state });
  const stepBeforeReload = await app.waitForStepAfter(stepBeforeFreeze + 3);
  await app.reload();
  expect(await app.readStep()).toBeGreaterThanOrEqual(stepBeforeReload);
  await app.train();
  const resumedBytes = await app.readRunBytes();

  await app.reset();
  await app.reload();
  expect(await app.readStep()).toBe(0);
  await app.train();
  expect(await app.readRunBytes()).toBe(resumedBytes);
});

test("a link takes precedence over the stored run, which Back restores", async ({ app, page }) => {
  await app.open(FAST_LINK);
  await app.train();
  const url = page.url();
  const score = await app.readScore();
  await page.goto("about:blank");
  await app.open(`${url}&seed=2`);
  await expect(app.seedInput).toHaveValue("2");
  expect(await app.readStep()).toBe(0);
  await page.goBack();
  await page.goBack();
  await expect(page).toHaveURL(url);
  expect(await app.readResult()).toEqual({ score, step: TOTAL_STEPS });
});

test("a tab and its duplicate store their runs separately", async ({ app, page }) => {
  await app.open(FAST_LINK);
  await app.train();
  const originalBytes = await app.readRunBytes();
  const [popup] = await Promise.all([page.waitForEvent("popup"), page.evaluate(() => void window.open(location.href))]);
  const duplicate = new App(popup);
  await duplicate.expectStep(TOTAL_STEPS);
  await duplicate.takeSteps(1);
  await duplicate.getSlider("Hidden units").fill("5");
  await duplicate.train();
  const duplicateBytes = await duplicate.readRunBytes();
  await Promise.all([app.reload(), duplicate.reload()]);
  expect(await app.readRunBytes()).toBe(originalBytes);
  expect(await duplicate.readRunBytes()).toBe(duplicateBytes);
});

function denyStorage() {
  for (const name of ["sessionStorage", "localStorage", "indexedDB", "caches"]) {
    Object.defineProperty(window, name, {
      get() {
        throw new DOMException("Denied", "SecurityError");
      },
    });
  }
}

function exceedQuota() {
  IDBObjectStore.prototype.put = () => {
    throw new DOMException("Full", "QuotaExceededError");
  };
}

for (const [condition, script] of Object.entries({ denied: denyStorage, full: exceedQuota })) {
  test(`with storage ${condition} it works, and warns once there is a run to lose`, async ({ app, page }) => {
    await page.addInitScript(script);
    await app.open(FAST_LINK);
    await expect(app.alert).toHaveCount(0);
    await app.train();
    await expect(app.alert).toHaveText(/storage is blocked or full.*save the run/);
    await switchExperiment(app, "shift");
    await switchExperiment(app, "sinusoids");
    expect(await app.readStep()).toBe(TOTAL_STEPS);
  });
}

test("a run is restored while another tab blocks the database", async ({ app, page, context }) => {
  await app.open(FAST_LINK);
  await app.train();
  const score = await app.readScore();
  const blockingPage = await context.newPage();
  await blockingPage.goto(page.url());
  // The first checkpoint creates the database.
  await expect.poll(() => blockingPage.evaluate(() => indexedDB.databases())).toHaveLength(1);
  await blockingPage.evaluate(async () => {
    const request = indexedDB.open((await indexedDB.databases())[0].name);
    await new Promise((resolve) => request.addEventListener("success", resolve));
    const store = request.result.transaction("work", "readwrite").objectStore("work");
    const extendTransaction = () => store.count().addEventListener("success", extendTransaction);
    extendTransaction();
  });
  await app.reload();
  expect(await app.readResult()).toEqual({ score, step: TOTAL_STEPS });
});
