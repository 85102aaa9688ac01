import { parseSavedRun } from "../support/savedRun.js";
import { expect, test } from "./support/fixtures.js";
import { addWorkerInitScript } from "./support/workers.js";

/** Too long to count as a small job, but quick to create. */
const LARGE_JOB_LINK = "#/stereogram?steps=20000&batch=512&units=32";

const readStoredCalibrations = (page) =>
  page.evaluate(() =>
    Object.values(localStorage).flatMap((text) => JSON.parse(text).map(([, json]) => JSON.parse(json))),
  );

const writeStoredCalibration = (page, calibration) =>
  page.evaluate((calibration) => {
    const [[storageKey, text]] = Object.entries(localStorage);
    const [[adapterKey]] = JSON.parse(text);
    localStorage.setItem(storageKey, JSON.stringify([[adapterKey, JSON.stringify(calibration)]]));
  }, calibration);

async function trainWithGpuSelected(app) {
  await app.backendSelect.selectOption("GPU");
  await app.waitForReady();
  await app.train();
  expect(await app.readScore()).toBeGreaterThan(0.9);
}

test("without an adapter, GPU falls back to the CPU and gives the reason", async ({ app }) => {
  await app.open("#/stereogram");
  await trainWithGpuSelected(app);
  await expect(app.backendStatus).toHaveText(/Running on the CPU.*adapter/);
});

test("the back end menu is hidden for a learner with no GPU path, and without WebGPU", async ({ app, page }) => {
  await app.open("#/automaton");
  await expect(app.backendStatus).toContainText("Running on the CPU");
  await expect(app.backendSelect).toHaveCount(0);
  await app.experimentSelect.selectOption("stereogram");
  await expect(app.backendSelect).toBeVisible();
  await page.addInitScript(() => delete Navigator.prototype.gpu);
  await app.reload();
  await expect(app.backendSelect).toHaveCount(0);
});

test.describe("with a software adapter", { tag: "@gpu-adapter" }, () => {
  test("only a large job downloads the GPU's code", async ({ app, context }) => {
    const gpuUrls = [];
    context.on("request", (request) => request.url().includes("split_gpu") && gpuUrls.push(request.url()));
    await app.open("#/images?steps=20");
    await expect(app.backendStatus).toContainText("a job this small");
    expect(gpuUrls).toEqual([]);
    await app.setHash(LARGE_JOB_LINK);
    await expect(app.backendStatus).toContainText("emulated in software");
    expect(gpuUrls).toHaveLength(1);
  });

  test("Auto selects the CPU, and GPU trains on the adapter", async ({ app }) => {
    await app.open("#/stereogram?steps=60&cases=200");
    await expect(app.backendStatus).toContainText("Running on the CPU");
    await app.train();
    const cpuScore = await app.readScore();
    await app.reset();
    await app.backendSelect.selectOption("GPU");
    await app.waitForReady();
    await app.train();
    await expect(app.backendStatus).toContainText("Running on the GPU");
    expect(await app.readScore()).toBeCloseTo(cpuScore, 1);
  });

  test("Auto calibrates a hardware adapter once, and a resumed run keeps its back end", async ({
    app,
    page,
    context,
  }) => {
    await app.open(LARGE_JOB_LINK);
    await expect(app.backendStatus).toHaveText(/Running on the CPU.*emulated in software/);
    expect(await readStoredCalibrations(page)).toEqual([]);

    await addWorkerInitScript(context, () =>
      Object.defineProperty(GPUAdapterInfo.prototype, "isFallbackAdapter", { value: false }),
    );
    await app.reload();
    await expect(app.backendStatus).toContainText("timings of this machine predict");
    const [measured] = await readStoredCalibrations(page);
    expect(measured.adapter).toContain("swiftshader");

    const withSlowCpu = { ...measured, cpuSecondsPerMultiplyAdd: 1 };
    await writeStoredCalibration(page, withSlowCpu);
    await app.reload();
    await expect(app.backendStatus).toHaveText(/Running on the GPU: timings/);
    await app.takeSteps(1);
    const savedFile = await app.saveRun();
    const { backend } = JSON.parse(parseSavedRun(savedFile.buffer).runJson);
    expect(backend).toEqual({ kind: "gpu", calibration: withSlowCpu });

    await writeStoredCalibration(page, { ...measured, gpuStartUpSeconds: 1e9 });
    await page.goto("about:blank");
    await app.open(`${LARGE_JOB_LINK}&seed=2`);
    await expect(app.backendStatus).toHaveText(/Running on the CPU: timings/);
    await app.openRun(savedFile);
    await expect(app.backendStatus).toHaveText(/Running on the GPU: the run was saved on it/);

    // The four lanes of a race would share the GPU.
    await app.open("#/objectives?cases=200");
    await expect(app.backendStatus).toHaveText(/Running on the CPU: timings .* and 4\d{9}\.\d s on the GPU/);
  });

  test("GPU falls back to the CPU without navigator.gpu", async ({ app, context }) => {
    await addWorkerInitScript(context, () => delete WorkerNavigator.prototype.gpu);
    await app.open("#/stereogram");
    await trainWithGpuSelected(app);
    await expect(app.backendStatus).toHaveText(/Running on the CPU.*WebGPU/);
  });

  test("GPU falls back to the CPU without device.adapterInfo, as in Chrome 127 to 131", async ({ app, context }) => {
    await addWorkerInitScript(context, () => delete GPUDevice.prototype.adapterInfo);
    await app.open("#/stereogram");
    await trainWithGpuSelected(app);
    await expect(app.backendStatus).toHaveText(/Running on the CPU.*too old/);
  });

  test("GPU falls back to the CPU when requestDevice rejects", async ({ app, context }) => {
    await addWorkerInitScript(context, () => {
      GPUAdapter.prototype.requestDevice = () => Promise.reject(new DOMException("no", "OperationError"));
    });
    await app.open("#/stereogram");
    await trainWithGpuSelected(app);
    await expect(app.backendStatus).toHaveText(/Running on the CPU.*refused/);
  });
});
