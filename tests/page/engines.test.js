// Every experiment trains in Firefox and WebKit to the score that it reaches in Node. Playwright can drive only its own
// builds of these browsers, so the system's are driven through WebDriver.
import { execFileSync } from "node:child_process";
import { experiments } from "coherence-playground";
import { getFastQuery } from "../support/files.js";
import { disableRelaxedSimd } from "../support/simd.js";
import { launchBrowser } from "../support/webdriver.js";
import { SELECTORS } from "./support/app.js";
import { expect, test } from "./support/fixtures.js";

/** Runs in the page. */
const readPageState = (selectors) => ({
  title: document.title,
  isReady: document.querySelector(selectors.playground)?.getAttribute("aria-busy") === "false",
  isComplete: document.querySelector("progress")?.position === 1,
  score: document.querySelector(selectors.score)?.textContent,
  error: document.querySelector('[role="alert"]')?.textContent ?? "",
});

/** Runs in the page. */
function trainAtTopSpeed(selectors) {
  const hasTopOption = ({ options }) => [...options].some(({ text }) => text === "Top");
  const speedSelect = [...document.querySelectorAll("select")].find(hasTopOption);
  speedSelect.value = "Top";
  speedSelect.dispatchEvent(new Event("change", { bubbles: true }));
  document.querySelector(selectors.trainButton).click();
}

/** Returns the first state of the page that satisfies `predicate`. Fails if the page shows an error first. */
async function waitForState(browser, predicate) {
  let state;
  await expect(async () => {
    state = await browser.evaluate(readPageState, SELECTORS);
    expect(state.error || predicate(state), JSON.stringify(state)).toBeTruthy();
  }).toPass({ intervals: [30] });
  expect(state.error).toBe("");
  return state;
}

/** Runs in the page. */
const hasLoadedRelaxedSimd = () =>
  performance.getEntriesByType("resource").some(({ name }) => name.includes("core_bg-relaxed"));

/** Uses the same build of the wasm as the browser, since a short run can amplify their differences in rounding. */
function trainInNode(id, usesRelaxedSimd) {
  const script = `
    import { createRun } from "coherence-playground";
    if (!${usesRelaxedSimd}) (${disableRelaxedSimd})();
    const run = await createRun("${id}", new URLSearchParams("${getFastQuery(id)}"));
    console.log(String((await run.train()).score));`;
  return Number(execFileSync(process.execPath, ["--input-type=module", "--eval", script], { encoding: "utf8" }));
}

for (const engine of ["Firefox", "WebKit"]) {
  test(`every experiment trains in ${engine}`, async ({ siteUrl }) => {
    test.skip(engine === "WebKit" && process.platform !== "linux", "WebKitWebDriver exists only for Linux");
    await using browser = await launchBrowser(engine);
    for (const { id, title } of await experiments()) {
      await test.step(id, async () => {
        await browser.goto(`${siteUrl}#/${id}?${getFastQuery(id)}`);
        await waitForState(browser, (state) => state.isReady && !state.isComplete && state.title.startsWith(title));
        await browser.evaluate(trainAtTopSpeed, SELECTORS);
        const expected = trainInNode(id, await browser.evaluate(hasLoadedRelaxedSimd));
        const { score } = await waitForState(browser, (state) => state.isComplete);
        expect(Math.abs(Number(score) - expected), `score ${score}, expected ${expected}`).toBeLessThan(0.03);
      });
    }
  });
}
