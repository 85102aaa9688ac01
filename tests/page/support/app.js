// The page object of the site: the locators and user actions that several test files share.
import { readFile } from "node:fs/promises";
import { expect } from "@playwright/test";

/** The class selectors that several files use. Prefer a role or a label where the element has one. */
export const SELECTORS = {
  playground: ".playground",
  /** The first of the two. */
  landingDemo: ".landing-demo:first-child",
  trainButton: "button.train",
  score: 'output[aria-label="Score"]',
  rewindSlider: '[aria-label="Rewind"]',
  stepButton: "[title^='Take one']",
  panel: ".panel",
  fileDropTarget: ".file-input",
  toggleGrid: ".pointer-tool.toggle",
  previousCurve: "path.previous-run",
  marker: ".marker",
  scoreboard: ".scoreboard",
  card: ".card",
  lesson: ".lesson",
};

const POLL_OPTIONS = { intervals: [30] };

/** Parses a number as the page prints it, with U+2212 as its minus sign, and perhaps a power of ten. */
export const parseNumber = (text) => Number(text.normalize("NFKC").replace("×10", "e").replaceAll("−", "-"));

export class App {
  /** `root` is the locator of the iframe that holds the site, if `page` itself does not. */
  constructor(page, root = page) {
    this.page = page;
    this.root = root;
    this.html = root.locator("html");
    this.alert = root.getByRole("alert");
    this.dialog = root.getByRole("dialog");
    this.progress = root.locator("progress");
    this.score = root.locator(SELECTORS.score);
    this.playground = root.locator(SELECTORS.playground);
    this.seedInput = root.locator("#seed");
    this.fileInput = root.locator(SELECTORS.fileDropTarget).locator("input");
    this.toggleGrid = root.locator(SELECTORS.toggleGrid);
    this.experimentSelect = root.getByLabel("Experiment");
    this.presetSelect = root.getByLabel("Preset");
    this.speedSelect = root.getByLabel("Speed");
    this.backendSelect = root.getByLabel("Back end");
    this.backendStatus = root.getByText(/Running on the/).locator("..");
    this.exercisePrompt = root.getByRole("region", { name: "Exercise" });
    this.exercisesHeading = root.getByRole("heading", { name: "Things to try" });
    this.inputColumn = root.getByRole("region", { name: "Input data" });
  }

  getButton(name) {
    return this.root.getByRole("button", { name, exact: true });
  }

  getSlider(name) {
    return this.root.getByRole("slider", { name, exact: true });
  }

  getNumberInput(name) {
    return this.root.getByRole("spinbutton", { name });
  }

  getPanel(id) {
    return this.root.locator(`[data-panel="${id}"]`);
  }

  /** Loads `url`, which may be relative to the site's, and waits for the first snapshot. */
  async open(url) {
    await this.page.goto(url);
    await this.waitForReady();
  }

  async reload() {
    await this.page.reload();
    await this.waitForReady();
  }

  /** Follows a link to `hash` without loading the page again. */
  async setHash(hash) {
    await this.html.evaluate((_, hash) => location.assign(hash), hash);
  }

  /** Waits until the page shows a snapshot of the current run, and its views have loaded. */
  async waitForReady() {
    const readyState = '[aria-busy="false"]:not(:has(.view-placeholder))';
    await this.root.locator(`:is(${SELECTORS.playground}, ${SELECTORS.landingDemo})${readyState}`).waitFor();
  }

  /**
   * Waits for the effects of the last render, which paint canvases, move the focus and measure sizes. Preact runs them
   * in a task after the next frame, and a measurement causes a second render.
   */
  async waitForEffects() {
    await this.html.evaluate(async () => {
      for (let renderCount = 0; renderCount < 2; renderCount++) {
        await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
      }
    });
  }

  /** Waits until the run has reached the end of its schedule and stopped. */
  async waitForCompletion() {
    await expect.poll(() => this.progress.evaluate(({ position }) => position), POLL_OPTIONS).toBe(1);
    await expect(this.getButton("Train")).toBeVisible();
    await this.waitForReady();
  }

  async startTraining(speed) {
    await this.speedSelect.selectOption(speed);
    await this.getButton("Train").click();
  }

  /** Trains at top speed to the end of the schedule. */
  async train() {
    await this.startTraining("Top");
    await this.waitForCompletion();
  }

  /** Clicks Step `count` times, and waits for the steps. */
  async takeSteps(count) {
    const firstStep = await this.readStep();
    for (let index = 0; index < count; index++) await this.getButton("Step").click();
    await this.expectStep(firstStep + count);
  }

  /** Clicks Reset, and waits for the new run. */
  async reset() {
    await this.getButton("Reset").click();
    await this.expectStep(0);
    await this.waitForReady();
  }

  readStep() {
    return this.progress.evaluate(({ value }) => value);
  }

  async expectStep(expected) {
    await expect.poll(() => this.readStep(), POLL_OPTIONS).toBe(expected);
  }

  /** Waits until the run has passed `step`, and returns a step that it has reached. */
  async waitForStepAfter(step) {
    await expect.poll(() => this.readStep(), POLL_OPTIONS).toBeGreaterThan(step);
    return this.readStep();
  }

  async readScore() {
    await this.waitForReady();
    await expect(this.score).toHaveText(/^\d\.\d+$/);
    return Number(await this.score.textContent());
  }

  /** Returns `{ score, step }` of the current run. */
  async readResult() {
    return { score: await this.readScore(), step: await this.readStep() };
  }

  readHash() {
    return this.html.evaluate(() => location.hash);
  }

  /** `expected` is the whole hash, or a regular expression. */
  async expectHash(expected) {
    const expectation = expect.poll(() => this.readHash(), POLL_OPTIONS);
    await (expected instanceof RegExp ? expectation.toMatch(expected) : expectation.toBe(expected));
  }

  async expectExperimentTitle(title) {
    await expect(this.page).toHaveTitle(`${title} · Coherence Playground`);
  }

  /** Expects exactly one alert, which matches `pattern`. */
  async expectOnlyAlert(pattern) {
    await expect(this.alert).toHaveText([pattern]);
  }

  async expectWorkerCount(expected) {
    await expect.poll(() => this.page.workers().length, POLL_OPTIONS).toBe(expected);
  }

  async expectNoHorizontalOverflow() {
    await expect(this.html).toHaveJSProperty("scrollWidth", this.page.viewportSize().width);
  }

  /** Returns the text alternative of the plot in panel `id`. */
  readPlotDescription(id) {
    return this.getPanel(id).getByRole("img").getAttribute("aria-label");
  }

  /** Returns the text, labels and canvas pixels of every panel. */
  async capturePanels() {
    await this.waitForEffects();
    return this.root.locator(SELECTORS.panel).evaluateAll((panels) =>
      panels.map((panel) => ({
        id: panel.dataset.panel,
        text: panel.textContent,
        labels: Array.from(panel.querySelectorAll("[aria-label]"), (element) => element.ariaLabel),
        pixels: Array.from(panel.querySelectorAll("canvas"), (canvas) => canvas.toDataURL()),
      })),
    );
  }

  /** Drags the mouse through `points`, each `[x, y]` as fractions of the size of `target`. */
  async dragThrough(target, points) {
    await this.waitForEffects();
    const box = await target.boundingBox();
    const [first, ...rest] = points.map(([x, y]) => [box.x + x * box.width, box.y + y * box.height]);
    const { mouse } = this.page;
    await mouse.move(...first);
    await mouse.down();
    for (const point of rest) await mouse.move(...point, { steps: 12 });
    await mouse.up();
  }

  /** Clicks the item `name` in the Tools menu. */
  async selectTool(name) {
    await this.getButton("Tools").click();
    await this.getButton(name).click();
  }

  /** Returns the file that `action` downloads, in the form that `setInputFiles` takes. */
  async captureDownload(action) {
    const [download] = await Promise.all([this.page.waitForEvent("download"), action()]);
    const buffer = await readFile(await download.path());
    return { name: download.suggestedFilename(), mimeType: "application/octet-stream", buffer };
  }

  /** Returns the file that the button `name` downloads. */
  downloadWithButton(name) {
    return this.captureDownload(() => this.getButton(name).click());
  }

  saveRun() {
    return this.captureDownload(() => this.selectTool("Save this run"));
  }

  /** Returns the saved run in base 64, which `toBe` compares far faster than `toEqual` does a buffer. */
  async readRunBytes() {
    return (await this.saveRun()).buffer.toString("base64");
  }

  async openRun(file) {
    const [chooser] = await Promise.all([this.page.waitForEvent("filechooser"), this.selectTool("Open a saved run…")]);
    await chooser.setFiles(file);
  }
}
