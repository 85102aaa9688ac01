import { expect, test } from "./support/fixtures.js";

/** Runs in the page. Replaces every text node by two nested `font` elements, as Chromium's translator does. */
function translatePage() {
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  const textNodes = [];
  while (walker.nextNode()) textNodes.push(walker.currentNode);
  for (const textNode of textNodes.filter((node) => !node.parentElement.closest("font, select, svg, math"))) {
    const translation = document.createElement("font");
    translation.appendChild(document.createElement("font")).textContent = textNode.data;
    textNode.replaceWith(translation);
  }
}

test("a translated page shows the same text as an untranslated one, as a run proceeds", async ({ app, secondApp }) => {
  const readText = ({ page }) => page.locator(".toolbar, .playground").allTextContents();
  await Promise.all([app, secondApp].map((each) => each.open("#/sinusoids?cases=200&steps=40&warmUp=0")));
  for (const action of [(each) => each.takeSteps(1), (each) => each.train(), (each) => each.reset()]) {
    await app.page.evaluate(translatePage);
    await Promise.all([app, secondApp].map(action));
    await expect(async () => expect(await readText(app)).toEqual(await readText(secondApp))).toPass();
  }
  await expect(app.page.locator("h1 > font"), "text that has not changed stays translated").toHaveCount(1);
});
