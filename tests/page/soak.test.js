import { createRun } from "coherence-playground";
import { relaxedSimd } from "wasm-feature-detect";
import { disableRelaxedSimd } from "../support/simd.js";
import { SELECTORS } from "./support/app.js";
import { expect, test } from "./support/fixtures.js";

const FAST_SETTINGS = { cases: 100, steps: 30 };

/** Runs in the page. Returns the errors shown, and each distinct state that was shown as the current run's. */
async function performRandomActions({ query, selectors }) {
  let rngState = 1;
  function sampleItem(items) {
    rngState = (rngState * 48271) % 2147483647;
    return items[rngState % items.length];
  }
  const findElement = (selector) => document.querySelector(selector);
  function enterValue(selector, value, eventType) {
    const input = findElement(selector);
    const previousValue = input.value;
    input.value = value;
    input.dispatchEvent(new Event(eventType, { bubbles: true }));
    // The inputs identify the run that is shown, so they must hold only values that the page has rendered.
    input.value = previousValue;
  }
  const toggleTraining = () => findElement(selectors.trainButton).click();
  const actions = [
    ...Array(4).fill(toggleTraining),
    () => findElement(selectors.stepButton).click(),
    () => findElement("[title*='same seed']").click(),
    () => enterValue("#param-units-exact", sampleItem([3, 6]), "change"),
    () => enterValue("#seed", sampleItem([1, 2]), "change"),
    () => enterValue(".controls.test [type=range]", sampleItem([0.5, 1]), "input"),
    () => enterValue(selectors.rewindSlider, sampleItem([0, 5, 20]), "input"),
    () => location.assign(`#/${sampleItem(["sinusoids", "stereogram"])}?${query}&units=${sampleItem([3, 6])}`),
  ];

  const observations = new Set();
  const errors = new Set();
  new MutationObserver(() => {
    const alert = findElement("[role=alert]");
    if (alert) errors.add(alert.textContent);
    if (findElement(selectors.playground).ariaBusy === "true") return;
    const observation = {
      id: findElement("select[aria-label=Experiment]").value,
      seed: findElement("#seed").value,
      units: findElement("#param-units-exact").value,
      step: findElement(selectors.rewindSlider).valueAsNumber,
      score: Number(findElement(selectors.score).textContent),
      chartDescription: findElement("[data-panel=score] [role=img]")?.ariaLabel,
    };
    observations.add(JSON.stringify(observation));
  }).observe(document.body, { subtree: true, childList: true, attributes: true, characterData: true });

  const sleep = (durationMs) => new Promise((resolve) => setTimeout(resolve, durationMs));
  for (let actionCount = 1; actionCount <= 1000; actionCount++) {
    sampleItem(actions)();
    await sleep(sampleItem([0, 0, 0, 0, 5, 20]));
    // Every 50 actions a run takes a step, however slow the machine is, so that there is a run to become stale.
    while (actionCount % 50 === 0 && findElement("progress").value === 0 && errors.size === 0) {
      if (findElement(selectors.trainButton).textContent === "Train") toggleTraining();
      await sleep(10);
    }
  }
  return { observations: Array.from(observations, (json) => JSON.parse(json)), errors: [...errors] };
}

test("1,000 rapid random actions cause no error, and show no stale score or chart", async ({ app, page }) => {
  // Scores are compared with Node's at each step, so both must load the same wasm build.
  if (!(await relaxedSimd())) await page.addInitScript(disableRelaxedSimd);
  const query = String(new URLSearchParams(FAST_SETTINGS));
  await app.open(`#/sinusoids?${query}&units=3`);
  await app.speedSelect.selectOption("Fast");
  const { observations, errors } = await page.evaluate(performRandomActions, { query, selectors: SELECTORS });
  expect(errors).toEqual([]);
  await app.waitForReady();
  await app.expectWorkerCount(1);

  const referenceRuns = new Map();
  for (const observation of observations.toSorted((a, b) => a.step - b.step)) {
    const { id, seed, units, step, score, chartDescription } = observation;
    const key = [id, seed, units].join();
    if (!referenceRuns.has(key)) referenceRuns.set(key, await createRun(id, { ...FAST_SETTINGS, seed, units }));
    const run = referenceRuns.get(key);
    const expected = await run.train({ steps: step - (await run.metrics()).step });
    const chartScore = chartDescription ? Number(chartDescription.match(/Held out: .*?([\d.]+)\.$/)[1]) : score;
    for (const actual of [score, chartScore]) {
      const message = `${JSON.stringify(observation)} shows the score ${expected.score}`;
      expect(Math.abs(actual - expected.score), message).toBeLessThan(0.003);
    }
  }
  expect(referenceRuns.size).toBeGreaterThanOrEqual(6);
  expect(observations.filter(({ step }) => step > 0).length).toBeGreaterThanOrEqual(10);
  for (const run of referenceRuns.values()) run.dispose();
});
