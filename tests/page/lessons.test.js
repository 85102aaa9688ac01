import { parseNumber } from "./support/app.js";
import { expect, test } from "./support/fixtures.js";

/** Each lesson's formula for the objective. `readTerm(key)` resolves to the live value that the lesson shows. */
const FORMULAS = {
  stereogram: async (readTerm) =>
    0.5 * Math.log((await readTerm("sumVariance")) / (await readTerm("differenceVariance"))),
  shift: async (readTerm) =>
    (await readTerm("entropyA")) + (await readTerm("entropyB")) - (await readTerm("jointEntropy")),
};

for (const [id, evaluateFormula] of Object.entries(FORMULAS)) {
  test(`${id}: the formula's live values give the objective`, async ({ app, page }) => {
    await app.open(`#/${id}`);
    await app.train();
    const readTerm = async (key) => parseNumber(await page.locator(`[data-live="${key}"]`).textContent());
    const [, objective] = (await app.readPlotDescription("objective")).match(/Held out: from \S+ to (\S+)\./);
    await expect
      .poll(async () => Math.abs((await evaluateFormula(readTerm)) - parseNumber(objective)))
      .toBeLessThan(0.02);
  });
}

test("an exercise configures the experiment and trains it", async ({ app, page }) => {
  await app.open("#/stereogram");
  await app.train();
  await page.getByRole("link", { name: "Close one eye" }).click();
  await app.getButton("Find out").click();
  await expect.poll(() => app.readScore()).toBeLessThan(0.5);
  await app.waitForCompletion();
  await app.expectHash("#/stereogram?preset=oneEye");
  expect(await app.readScore()).toBeLessThan(0.15);
});
