// The explorer of a table, and retrieval among the halves of digits.
import { createRingTable, RING_SETTINGS } from "../support/tables.js";
import { expect, PHONE, test } from "./support/fixtures.js";
import { createTextFile } from "./support/inputs.js";

const MARKUP = "<img src=x onerror=alert(1)>";

const getMap = (app) => app.getPanel("scatter").getByRole("application");
const readMap = (app) => getMap(app).evaluate((canvas) => canvas.toDataURL());

async function trainOnRing(app, rowCount) {
  const table = createRingTable(1, rowCount, 2, MARKUP).replaceAll("north", MARKUP).replace(",side,", `,${MARKUP},`);
  await app.open("#/senses");
  await app.page.getByLabel("Your table (CSV)").setInputFiles(createTextFile("ring.csv", table));
  await expect(getMap(app)).toBeVisible();
  await app.setHash(`#/senses?${new URLSearchParams(RING_SETTINGS)}`);
  await expect(app.getPanel("network")).toContainText("a4");
  await expect(app.page.getByLabel("X", { exact: true })).toBeVisible();
  await app.train();
}

test("any column colours the rows and is decoded, without a restart and as text", async ({ app, page }) => {
  await trainOnRing(app, 600);
  const [decoding, legend] = [app.getPanel("decoding"), page.getByRole("group", { name: "Legend" })];
  await expect(decoding).toContainText(/“heading”.*cosine and sine.*Embedding0\.9/);
  await expect(legend).toContainText(/−180.*180/);
  await app.getButton("As numbers").click();
  await expect(decoding).toContainText(/“heading”.*R², on/);

  await page.getByLabel("Colour by").selectOption(MARKUP);
  await expect(legend.getByRole("button")).toHaveText([MARKUP, "south"]);
  await expect(decoding).toContainText("accuracy among 2 categories");
  expect(page.url()).not.toContain("columnType");
  await app.waitForEffects();
  const map = await readMap(app);
  await legend.getByRole("button", { name: "south" }).click();
  await expect.poll(() => readMap(app)).not.toBe(map);

  await app.getPanel("network").getByRole("button", { name: "a1" }).click();
  await expect(decoding).toContainText("The column is one of their inputs");
  await expect(page.locator(".playground img")).toHaveCount(0);
  await app.expectStep(RING_SETTINGS.steps);

  await app.expectHash(/column=a1/);
  await app.getButton("Remove ring.csv").click();
  await expect.poll(() => page.url()).not.toContain("column=");
});

test("a point leads to its row, and a row to its point", async ({ app, page }) => {
  await trainOnRing(app, 600);
  const [card, rows] = [page.locator(".point-card"), app.getPanel("rows")];
  await page.getByRole("tab", { name: "Rows" }).click();
  await getMap(app).press("ArrowRight");
  await expect(card).toContainText(/Row \d+heading/);
  const [, rowNumber] = (await card.textContent()).match(/Row (\d+)/);
  await getMap(app).press("Enter");
  await expect(rows.locator('tr:has([aria-pressed="true"])')).toContainText(`${MARKUP} ${rowNumber}`);
  await expect(app.getNumberInput("Row")).toHaveValue(rowNumber);

  await app.getNumberInput("Row").fill("300");
  await page.keyboard.press("Enter");
  await expect(rows.getByRole("button", { pressed: true })).toHaveText("300");
  await app.waitForEffects();
  const map = await readMap(app);
  await rows.getByRole("button", { name: "302" }).press("Enter");
  await expect(rows.getByRole("button", { pressed: true })).toHaveText("302");
  await expect.poll(() => readMap(app)).not.toBe(map);
  await getMap(app).press("PageDown");
  await expect(card).toContainText("Row 303");
});

test("a chosen left half shows its best right halves", async ({ app }) => {
  await app.open("#/senses?preset=clip&steps=30&units=16");
  await app.train();
  await expect(app.getPanel("recall")).toContainText(/CLIP.*Linear CCA.*Chance0\.001 ?0\.008/);
  const readMatches = () =>
    app
      .getPanel("matches")
      .locator("canvas")
      .evaluateAll((tiles) => tiles.map((tile) => tile.toDataURL()));
  const matches = await readMatches();
  expect(matches).toHaveLength(10);
  await app.getPanel("examples").getByRole("button").nth(4).click();
  await expect.poll(readMatches).not.toEqual(matches);
  await app.expectStep(30);
});

test.describe("on a phone", () => {
  test.use(PHONE);

  test("the explorer fits, and a tap selects a row", async ({ app, page }) => {
    await trainOnRing(app, 2000);
    await page.getByRole("tab", { name: "Rows" }).click();
    await app.expectNoHorizontalOverflow();
    await page.getByLabel("Y", { exact: true }).selectOption("B1");
    await getMap(app).tap();
    await app.expectHash(/row=\d+/);
  });
});
