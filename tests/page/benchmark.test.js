import { CLIPBOARD_ACCESS, expect, PHONE, test } from "./support/fixtures.js";

const WORKLOAD_NAMES = ["minibatch", "thesis", "image", "conv-small", "conv-large"];

const getRow = (page, name) => page.getByRole("row", { name: new RegExp(`^${name} `) });

test.describe("without an adapter", () => {
  test.use({ ...PHONE, ...CLIPBOARD_ACCESS });

  test("the benchmark says so, times every workload on the CPU and copies the result", async ({ app, page }) => {
    await page.goto("#/benchmark");
    await expect(page.getByRole("note")).toHaveText(/^No GPU can be used:.*no graphics adapter/);
    await app.getButton("Run").click();
    await expect(page.getByRole("status")).toHaveText("Finished.");
    await app.expectNoHorizontalOverflow();
    await app.getButton("Copy result").click();
    await expect(page.getByText("Result copied")).toBeVisible();
    const report = await page.evaluate(() => navigator.clipboard.readText());
    expect(report).toContain("GPU: none");
    const rows = [...report.matchAll(/^\| (\S+) \| [\d.]+ ms, [\d.]+ GFLOP\/s \| – /gm)];
    expect(rows.map(([, name]) => name)).toEqual(WORKLOAD_NAMES);
  });
});

test("the benchmark is linked from an experiment, whose run survives the visit", async ({ app, page }) => {
  await app.open("#/stereogram?steps=20");
  await app.takeSteps(1);
  await page.getByRole("link", { name: "Benchmark" }).click();
  await expect(page).toHaveTitle(/^Benchmark/);
  await page.goBack();
  await app.expectStep(1);
});

test("on a software adapter the back ends agree, and Stop ends the worker", { tag: "@gpu-adapter" }, async ({
  app,
  page,
}) => {
  await page.goto("#/benchmark");
  await expect(page.getByRole("note")).toContainText("Only a software adapter");
  await app.getButton("Run").click();
  await expect(getRow(page, "minibatch")).toHaveText(/ms.*ms.*Agree/);
  await app.getButton("Stop").click();
  await expect(page.getByRole("status")).toHaveText(/^Stopped after [1-4] of 5/);
  await expect(page.getByLabel("Copy this result")).toHaveValue(/emulated in software.*minibatch.*Agree/s);
  await app.expectWorkerCount(0);
  await expect(app.alert).toHaveCount(0);
});
