// The site in the sandboxed iframes of learning platforms.
import { App } from "./support/app.js";
import { test as base, expect, openTab, readSiteFiles } from "./support/hosts.js";
import { createTextFile, createTwoColumnCsv } from "./support/inputs.js";
import { instrumentWasm } from "./support/workers.js";

const CORS_HEADERS = { "Access-Control-Allow-Origin": "*" };

const test = base.extend({
  /**
   * `embedSite(sandbox, { headers, hash })` opens a page on another origin that holds the site in two iframes with that
   * `sandbox` attribute. The second has `steps=30` for `steps=20`. Resolves to `{ app, secondApp, frameUrl }`.
   */
  embedSite: ({ page, startHost }, use) =>
    use(async (sandbox, { headers, hash = "#/sinusoids?steps=20" } = {}) => {
      const frameUrl = `${(await startHost(readSiteFiles(), { headers })).url}?embed${hash}`;
      const iframe = `<iframe sandbox="${sandbox}" src="${frameUrl}" width="1300" height="740"></iframe>`;
      await page.goto((await startHost({ "/index.html": iframe + iframe.replace("=20", "=30") })).url);
      const [app, secondApp] = [0, 1].map((index) => new App(page, page.locator("iframe").nth(index).contentFrame()));
      return { app, secondApp, frameUrl };
    }),
});

/** Returns the dialog that replaces the download of a file with this `extension`. */
const getFallbackDialog = (app, extension) => app.root.getByRole("dialog", { name: new RegExp(`\\.${extension}$`) });

const closeDialog = (dialog) => dialog.getByRole("button", { name: "Close", exact: true }).click();

/** Returns the text in the fallback dialog of a file with this `extension`, and closes the dialog. */
async function readFallbackText(app, extension) {
  const dialog = getFallbackDialog(app, extension);
  const text = await dialog.getByRole("textbox").inputValue();
  await closeDialog(dialog);
  return text;
}

async function exportHistory(app) {
  await app.selectTool("Export the history");
  return readFallbackText(app, "csv");
}

test("in a sandbox it trains, shows text to copy, and persists through a reload", async ({ page, embedSite }) => {
  const { app, secondApp, frameUrl } = await embedSite("allow-scripts allow-same-origin");
  await app.getSlider("Frequency").fill("3");
  await app.train();
  expect(await page.evaluate(() => history.length), "the frame adds no history entries").toBe(2);
  await app.getButton("Share").click();
  await expect(app.root.getByText("No clipboard here")).toBeVisible();
  await expect(app.root.getByLabel("Copy this link")).toHaveValue(frameUrl.replace("steps", "frequency=3&steps"));
  await app.selectTool("Export the history");
  await expect(app.root.getByLabel("Copy this text")).toHaveValue(/^step,score,objective/);

  await page.reload();
  await app.expectStep(320);
  await app.expectHash("#/sinusoids?frequency=3&steps=20");
  await secondApp.waitForReady();
  await secondApp.expectHash("#/sinusoids?steps=30");
  expect(await secondApp.readStep()).toBe(0);
});

test("exercises and sweeps start in a sandbox that blocks forms", async ({ embedSite }) => {
  const { app } = await embedSite("allow-scripts allow-same-origin", { hash: "#/sinusoids?warmUp=0&steps=20" });
  await app.selectTool("Sweep…");
  await app.dialog.getByRole("combobox", { name: "Parameter" }).selectOption({ label: "Noise" });
  await app.dialog.getByLabel(/^Values/).fill("1");
  await app.getButton("Run the sweep").click();
  await expect(app.dialog.getByRole("status")).toContainText("of 3 runs done");
  await app.dialog.press("Escape");
  await app.root.getByRole("link", { name: "Allow only two outputs" }).click();
  await app.getButton("Find out").click();
  await app.waitForStepAfter(0);
});

test("with an opaque origin it trains without workers, if the host allows any origin", async ({ embedSite }) => {
  const { app } = await embedSite("allow-scripts", { headers: CORS_HEADERS });
  await app.getSlider("Frequency").fill("3");
  await app.train();
  expect(await app.readScore()).toBeGreaterThan(0);
  await app.expectHash("#/sinusoids?frequency=3&steps=20");
  await app.expectOnlyAlert(/storage is blocked/);
});

test("with an opaque origin and no CORS header it links to a new tab", async ({ context, embedSite }) => {
  const { app, frameUrl } = await embedSite("allow-scripts allow-popups allow-popups-to-escape-sandbox");
  await app.expectOnlyAlert(/sandboxed frame.*allow-same-origin/);
  await expect(app.root.getByLabel("copy its URL")).toHaveValue(frameUrl);
  const [popup] = await Promise.all([context.waitForEvent("page"), app.root.getByRole("link").click()]);
  const tab = new App(popup);
  await tab.train();
  expect(await tab.readStep()).toBe(320);
});

for (const sandbox of ["allow-scripts allow-same-origin", "allow-scripts"]) {
  test(`with sandbox="${sandbox}", every download falls back to a dialog`, async ({ page, context, embedSite }) => {
    const { app } = await embedSite(sandbox, { headers: CORS_HEADERS, hash: "#/senses?cases=200&steps=40" });
    let downloadCount = 0;
    page.on("download", () => downloadCount++);
    await app.train();

    await app.selectTool("Save this run");
    const tab = await openTab(context, await readFallbackText(app, "safetensors"));
    await tab.train();
    expect(await tab.readScore()).toBe(await app.readScore());
    await tab.page.close();

    await app.selectTool("Export a chart…");
    await app.getButton("Save SVG").click();
    expect(await readFallbackText(app, "svg")).toMatch(/^<svg.*Held out/s);
    await app.getButton("Save PNG").click();
    const dialog = getFallbackDialog(app, "png");
    const width = await dialog.getByRole("img").evaluate((image) => image.decode().then(() => image.naturalWidth));
    expect(width).toBeGreaterThan(1000);
    await closeDialog(dialog);
    await expect(dialog).toBeHidden();
    await app.getButton("Close").click();

    await app.fileInput.setInputFiles(createTextFile("mine.csv", createTwoColumnCsv()));
    await expect(app.getPanel("columns")).toBeVisible();
    await app.waitForReady();
    await app.takeSteps(1);
    await app.getButton("Download the features").click();
    const lines = (await readFallbackText(app, "csv")).trimEnd().split("\n");
    expect(lines[0]).toBe("row,line,split,A1,B1");
    expect(lines).toHaveLength(100);
    expect(downloadCount).toBe(0);
  });
}

/** Runs in the frame. Async Rust code runs in microtasks, and the next one that calls an import traps. */
function trapInNextMicrotask() {
  const { queueMicrotask } = self;
  self.queueMicrotask = (task) =>
    queueMicrotask(() => {
      self.shouldTrap = self.queueMicrotask !== queueMicrotask;
      try {
        task();
      } catch (error) {
        self.queueMicrotask = queueMicrotask;
        throw error;
      } finally {
        self.shouldTrap = false;
      }
    });
}

/** Runs in the frame. The next call into wasm traps. */
function trapInNextCall() {
  const { raiseTrap } = self;
  self.shouldTrap = true;
  self.raiseTrap = () => {
    Object.assign(self, { raiseTrap, shouldTrap: false });
    raiseTrap();
  };
}

test("after a panic in the frame's thread, the run resumes from a checkpoint", async ({ context, embedSite }) => {
  await context.addInitScript(instrumentWasm);
  const { app } = await embedSite("allow-scripts", { headers: CORS_HEADERS });
  await app.train();
  const expectedHistory = await exportHistory(app);
  for (const [injectFault, action] of [
    [trapInNextMicrotask, () => app.getButton("Train").click()],
    [trapInNextCall, () => app.selectTool("Export the history")],
  ]) {
    await app.reset();
    await app.takeSteps(1);
    // A read from the run is queued behind the checkpoint of that step.
    await exportHistory(app);
    await app.html.evaluate(injectFault);
    await action();
    await app.expectOnlyAlert(/run stopped: .*unreachable.*back at its last checkpoint, step 1\./);
    await app.train();
    expect(await exportHistory(app)).toBe(expectedHistory);
  }
});
