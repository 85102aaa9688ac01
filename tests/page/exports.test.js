import { parseCsv } from "../support/csv.js";
import { expect, test } from "./support/fixtures.js";
import { createDrawingsFile, createTextFile, TWO_DRAWINGS_LINK } from "./support/inputs.js";

const MARKUP = '<img src=x onerror="alert(1)">&</text>';
const SPREADSHEET_FORMULA = "=SUM(1,2)";
const ALLOWED_SVG_TAGS = ["svg", "title", "desc", "rect", "text", "g", "line", "path"];

const getChartSelect = (page) => page.getByRole("combobox", { name: "Chart" });

/** Returns the texts and the distinct tag names of an SVG file, as an XML parser reads them. */
const parseSvg = (page, { buffer }) =>
  page.evaluate((source) => {
    const elements = [...new DOMParser().parseFromString(source, "image/svg+xml").querySelectorAll("*")];
    const texts = elements.filter(({ localName }) => localName === "text").map(({ textContent }) => textContent);
    return { texts, tags: [...new Set(elements.map(({ localName }) => localName))] };
  }, String(buffer));

/** Renders an image file without the page's style sheets. Returns its width and the fraction of pixels equal to `rgb`. */
const measureImage = (page, { buffer }, mimeType, rgb) =>
  page.evaluate(
    async ([url, rgb]) => {
      const image = Object.assign(new Image(), { src: url });
      await image.decode();
      const size = [3 * image.width, 3 * image.height];
      const context = new OffscreenCanvas(...size).getContext("2d");
      context.drawImage(image, 0, 0, ...size);
      const pixels = new Uint32Array(context.getImageData(0, 0, ...size).data.buffer);
      const [target] = new Uint32Array(Uint8Array.of(...rgb, 255).buffer);
      const matchCount = pixels.reduce((count, pixel) => count + (pixel === target), 0);
      return { width: image.width, fraction: matchCount / pixels.length };
    },
    [`data:${mimeType};base64,${buffer.toString("base64")}`, rgb],
  );

/** Saves every chart as SVG, expects only drawing elements in each, and returns all their texts. */
async function exportAllCharts(app) {
  await app.selectTool("Export a chart…");
  const chartSelect = getChartSelect(app.page);
  await expect(chartSelect).toBeVisible();
  const allTexts = [];
  for (const label of await chartSelect.locator("option").allTextContents()) {
    await chartSelect.selectOption({ label });
    const { texts, tags } = await parseSvg(app.page, await app.downloadWithButton("Save SVG"));
    expect(ALLOWED_SVG_TAGS).toEqual(expect.arrayContaining(tags));
    allTexts.push(...texts);
  }
  await expect(app.page.locator('img[src="x"]')).toHaveCount(0);
  return allTexts;
}

test("a chart exports as SVG and PNG with its title, legend and colours, and history as CSV", async ({ app, page }) => {
  await app.open("#/sinusoids?warmUp=0&cases=200&steps=100");
  await app.train();
  const history = parseCsv((await app.captureDownload(() => app.selectTool("Export the history"))).buffer);
  expect(history.map(({ step }) => Number(step))).toEqual(Array.from({ length: 51 }, (_, index) => 2 * index));
  await expect(app.score).toHaveText(Number(history.at(-1).score).toFixed(3));

  await app.selectTool("Export a chart…");
  await getChartSelect(page).selectOption("Objective");
  const svg = await app.downloadWithButton("Save SVG");
  const png = await app.downloadWithButton("Save PNG");
  expect([svg.name, png.name]).toEqual(["sinusoids-seed1-objective.svg", "sinusoids-seed1-objective.png"]);
  const { texts } = await parseSvg(page, svg);
  expect(texts).toEqual(expect.arrayContaining(["Objective", "Step", "Training", "Held out"]));
  expect(String(svg.buffer)).not.toMatch(/var\(|class=|currentcolor/i);

  const accentColour = [0x1b, 0x66, 0xc9];
  const vector = await measureImage(page, svg, "image/svg+xml", accentColour);
  const raster = await measureImage(page, png, "image/png", accentColour);
  expect(raster.width).toBe(3 * vector.width);
  for (const { fraction } of [vector, raster]) {
    expect(fraction).toBeGreaterThan(0.001);
    expect(fraction).toBeLessThan(0.02);
  }

  const rows = parseCsv((await app.downloadWithButton("Save CSV")).buffer);
  const heldOutValues = rows.filter(({ Series }) => Series === "Held out").map((row) => Object.values(row)[2]);
  expect(heldOutValues).toEqual(history.map(({ objective }) => objective));
});

test("a chart's CSV has no guide lines, stems or cells without predictions", async ({ app, page }) => {
  async function downloadChartRows(link, panelId) {
    await page.goto("about:blank");
    await app.open(link);
    await app.selectTool("Export a chart…");
    await getChartSelect(page).selectOption(panelId);
    return parseCsv((await app.downloadWithButton("Save CSV")).buffer).map(Object.values);
  }
  expect(await downloadChartRows("#/stereogram", "scatter")).toHaveLength(600);
  expect(await downloadChartRows("#/population?outputs=4", "response")).toHaveLength(4);
  const confusionRows = await downloadChartRows(TWO_DRAWINGS_LINK, "confusion");
  expect(confusionRows.flatMap((row) => row.slice(1))).toEqual(["", "", "", ""]);
});

test("file and drawing names are escaped on the page, in SVG and in CSV", async ({ app, page }) => {
  await app.open(TWO_DRAWINGS_LINK);
  const file = createDrawingsFile("<img src=x>.txt", [MARKUP, SPREADSHEET_FORMULA]);
  await app.fileInput.setInputFiles(file);
  await expect(page.getByText(file.name)).toBeVisible();
  await expect(page.getByRole("rowheader", { name: MARKUP })).toBeVisible();
  await app.waitForReady();
  expect(await exportAllCharts(app)).toContainEqual(expect.stringContaining(MARKUP));

  await getChartSelect(page).selectOption("Confusion matrix");
  const rows = parseCsv((await app.downloadWithButton("Save CSV")).buffer);
  const fields = rows.flatMap((row) => Object.entries(row).flat());
  expect(fields).toContainEqual(expect.stringContaining(SPREADSHEET_FORMULA));
  expect(fields.filter((field) => field.startsWith("="))).toEqual([]);
});

test("column names are escaped on the page, in SVG and in CSV", async ({ app, page }) => {
  await app.open("#/senses?steps=40");
  const header = [SPREADSHEET_FORMULA, MARKUP, "b", "c", "d"].map((name) => `"${name.replaceAll('"', '""')}"`);
  const rows = Array.from({ length: 99 }, (_, rowIndex) => [
    `r${rowIndex}`,
    ...[1, 2, 3, 5].map((frequency) => Math.sin(frequency * rowIndex)),
  ]);
  await app.fileInput.setInputFiles(createTextFile("mine.csv", [header, ...rows].join("\n")));
  await expect(page.getByRole("checkbox", { name: `${MARKUP} in View A` })).toBeVisible();
  await app.waitForReady();
  await app.train();
  const expectedStart = `row,line,"'${SPREADSHEET_FORMULA}",split`;
  const features = String((await app.downloadWithButton("Download the features")).buffer);
  expect(features.slice(0, expectedStart.length)).toBe(expectedStart);
  expect(await exportAllCharts(app)).toContain("Objective");
});
