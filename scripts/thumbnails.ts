// npm run thumbnails [-- ID...]: trains each experiment, or those named, on the built site, and saves a screenshot of
// one panel for its card on the front page.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "playwright-core";
import { rebuildIfStale } from "./build/index.ts";
import { importBundle } from "./build/library.ts";
import { SITE_DIRECTORY } from "./build/paths.ts";
import { launchChromium } from "./chromium.ts";
import { selectExperiments } from "./selection.ts";
import { startStaticServer } from "./server.ts";
import { PROJECT_ROOT } from "./shell.ts";

/** In CSS pixels. */
const THUMBNAIL_SIZE = { width: 270, height: 180 };
const OUTPUT_DIRECTORY = join(PROJECT_ROOT, "www", "features", "course", "thumbnails");
const TRAINING_TIMEOUT_MS = 300_000;

/** The panel to capture, by experiment id. The default is the first panel in the results column. */
const PANEL_OVERRIDES: Record<string, string> = {
  shift: "confusion",
  sinusoids: "gratings",
  surfaces: "surface",
  discontinuities: "surface",
  boltzmann: "bits",
  invariants: "tuning",
  automaton: "automaton",
  pictionary: "drawings",
  digits: "pooled",
  objectives: "embedding2",
};

/** Returns CSS that pins a panel, without its caption, to the top left corner, and fits its `tileCount` tiles to it. */
function getCropStyles(selector: string, tileCount: number): string {
  const { width, height } = THUMBNAIL_SIZE;
  return `
    ${selector} { position: fixed; z-index: 99; inset: 0; width: ${width}px; height: ${height}px; padding: 4px;
      justify-content: center; overflow: hidden; background: var(--surface); }
    ${selector} :is(.panel-body, .panel-body > *) { min-height: 0 !important; }
    ${selector} :is(figcaption, .actions, .zoom-tools, .embedding-legend) { display: none; }
    ${selector} .embedding-map { min-height: 0; box-shadow: none; zoom: 0.7; }
    .gallery { --column-count: ${Math.ceil(Math.sqrt(1.75 * tileCount))} !important; }
    .column { container-type: normal; }`;
}

async function trainToCompletion(page: Page): Promise<void> {
  await page.getByLabel("Speed").selectOption("Top");
  await page.getByRole("button", { name: "Train", exact: true }).click();
  await page.waitForFunction(() => document.querySelector("progress")?.position === 1);
}

/** Writes `<id>-light.webp` and `<id>-dark.webp`. */
async function captureScreenshots(page: Page, id: string): Promise<void> {
  const panelId =
    PANEL_OVERRIDES[id] ?? (await page.locator(".result [data-panel]").first().getAttribute("data-panel"));
  const selector = `[data-panel="${panelId}"]`;
  await page.addStyleTag({ content: getCropStyles(selector, await page.locator(`${selector} .gallery > *`).count()) });
  // Playwright's own screenshots cannot be WebP.
  const devtools = await page.context().newCDPSession(page);
  for (const colorScheme of ["light", "dark"] as const) {
    await page.emulateMedia({ colorScheme });
    await page.evaluate(async () => {
      for (let frame = 0; frame < 4; frame++) await new Promise(requestAnimationFrame);
    });
    const clip = { x: 0, y: 0, ...THUMBNAIL_SIZE, scale: 2 };
    const { data } = await devtools.send("Page.captureScreenshot", { format: "webp", quality: 60, clip });
    writeFileSync(join(OUTPUT_DIRECTORY, `${id}-${colorScheme}.webp`), Buffer.from(data, "base64"));
  }
}

await rebuildIfStale();
const experiments = selectExperiments(await (await importBundle("index")).experiments(), process.argv.slice(2));

mkdirSync(OUTPUT_DIRECTORY, { recursive: true });
await using server = await startStaticServer(SITE_DIRECTORY);
await using browser = await launchChromium();
for (const { id } of experiments) {
  console.log(id);
  await using page = await browser.newPage({
    viewport: { width: 1366, height: 768 },
    reducedMotion: "reduce",
    serviceWorkers: "block",
    bypassCSP: true,
  });
  page.setDefaultTimeout(TRAINING_TIMEOUT_MS);
  await page.goto(`${server.url}#/${id}`);
  await trainToCompletion(page);
  await captureScreenshots(page, id);
}
