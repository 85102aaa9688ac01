// Faults are injected into the training worker, and observed through the page.
import { setTimeout as sleep } from "node:timers/promises";
import { injectDivergentMomentum, parseSavedRun } from "../support/savedRun.js";
import { expect, test } from "./support/fixtures.js";
import { addWorkerInitScript, failNextWorker, instrumentWasm, killWorker } from "./support/workers.js";

const FAST_LINK = "#/sinusoids?warmUp=0&cases=200";

/** Returns the training worker, once those of earlier runs have ended. */
async function getWorker(app) {
  await app.waitForReady();
  await app.expectWorkerCount(1);
  return app.page.workers()[0];
}

/** Takes `count` steps, and waits for their checkpoint by saving the run, which is queued behind it. */
async function takeCheckpointedSteps(app, count) {
  await app.takeSteps(count);
  return app.saveRun();
}

async function startSlowTraining(app) {
  const firstStep = await app.readStep();
  await app.startTraining("Slow");
  await app.waitForStepAfter(firstStep);
}

/** Waits for an alert that matches `pattern`, and returns the step that the pattern's first group captures. */
async function readStepInAlert(app, pattern) {
  await expect(app.alert).toHaveText(pattern);
  return Number((await app.alert.textContent()).match(pattern)[1]);
}

test("after a panic or a killed worker, the run resumes to the same bits", async ({ app, context }) => {
  const trapInImport = (worker) => worker.evaluate("self.shouldTrap = true");
  // Async Rust code runs in microtasks, where a trap rejects no promise.
  const trapInMicrotask = (worker) =>
    worker.evaluate("{ const enqueue = queueMicrotask; self.queueMicrotask = () => enqueue(raiseTrap); 0 }");

  await addWorkerInitScript(context, instrumentWasm);
  await app.open(`${FAST_LINK}&frequency=3`);
  await app.train();
  const expected = await app.readRunBytes();
  for (const [injectFault, cause] of [
    [trapInImport, "unreachable"],
    [trapInMicrotask, "unreachable"],
    [killWorker, "the browser terminated it"],
  ]) {
    await app.getSlider("Frequency").fill("1");
    await app.reset();
    const worker = await getWorker(app);
    await takeCheckpointedSteps(app, 3);
    await app.getSlider("Frequency").fill("3");
    await startSlowTraining(app);
    await injectFault(worker);
    const checkpointStep = await readStepInAlert(app, /back at its last checkpoint, step (\d+)/);
    await expect(app.alert).toContainText(cause);
    expect(checkpointStep).toBeGreaterThanOrEqual(3);
    expect(await app.readStep()).toBe(checkpointStep);
    await app.train();
    expect(await app.readRunBytes()).toBe(expected);
  }
});

test("without Web Locks, a killed worker is detected, and a busy or frozen one is kept", async ({ app, page }) => {
  // Longer than the page's 10 s ping timeout. Nothing may happen in this time, so there is no condition to wait for.
  const STALL_MS = 11_000;
  async function listLivenessDatabases() {
    const databases = await page.evaluate(() => indexedDB.databases());
    return databases.map(({ name }) => name).filter((name) => name.includes("worker"));
  }

  // Pages served over plain HTTP have no Web Locks.
  await addWorkerInitScript(page.context(), () => delete WorkerNavigator.prototype.locks);
  await app.open(FAST_LINK);
  await takeCheckpointedSteps(app, 3);
  const worker = await getWorker(app);
  await worker.evaluate((durationMs) => {
    for (const end = Date.now() + durationMs; Date.now() < end;);
  }, STALL_MS + 1000);

  // While the tab is frozen, the browser closes the live worker's database. The worker then opens another.
  const [firstDatabase] = await listLivenessDatabases();
  const cdpSession = await page.context().newCDPSession(page);
  await cdpSession.send("Page.setWebLifecycleState", { state: "frozen" });
  await cdpSession.send("Storage.clearDataForOrigin", {
    origin: new URL(page.url()).origin,
    storageTypes: "indexeddb",
  });
  await sleep(STALL_MS);
  await cdpSession.send("Page.setWebLifecycleState", { state: "active" });
  await expect.poll(listLivenessDatabases).toEqual([expect.not.stringContaining(firstDatabase)]);
  await expect(app.alert).toHaveCount(0);

  await killWorker(worker);
  await app.getButton("Train").click();
  await expect(app.alert).toHaveText(/the browser terminated it.*last checkpoint, step 3\./);
  await app.train();
  await app.reload();
  await expect.poll(listLivenessDatabases).toHaveLength(1);
});

test("without Web Locks or storage, only a minute without a reply ends a worker", async ({ app, page, context }) => {
  await addWorkerInitScript(context, () => {
    delete WorkerNavigator.prototype.locks;
    IDBFactory.prototype.open = null;
  });
  await page.clock.install();
  await app.open(FAST_LINK);
  await takeCheckpointedSteps(app, 3);
  const worker = await getWorker(app);
  for (let elapsedSeconds = 0; elapsedSeconds < 80; elapsedSeconds += 20) {
    await page.clock.runFor(20_000);
    // A call through the worker's queue, so that it has replied to every earlier ping.
    await app.saveRun();
  }
  await expect(app.alert).toHaveCount(0);
  expect(page.workers()).toEqual([worker]);

  await killWorker(worker);
  await app.getButton("Train").click();
  await page.clock.runFor(62_000);
  await expect(app.alert).toHaveText(/the browser terminated it.*last checkpoint, step 3\./);
  await app.train();
});

test("a run that cannot be recovered is reported, and Reset starts a new one", async ({ app, context }) => {
  await app.open(FAST_LINK);
  await failNextWorker(context);
  await startSlowTraining(app);
  await killWorker(await getWorker(app));
  await expect(app.alert).toHaveText(/worker stopped.*Press Reset/);
  await app.reset();
  await app.train();
  expect(await app.readScore()).toBeGreaterThan(0.5);
});

test("a diverging run pauses at its last finite state and gives the reason", async ({ app }) => {
  await app.open(`${FAST_LINK}&activation=tanh`);
  const file = await takeCheckpointedSteps(app, 8);
  await app.reset();
  await app.openRun({ ...file, buffer: injectDivergentMomentum(file.buffer) });
  await app.expectStep(8);
  await app.getButton("Train").click();
  const lastFiniteStep = await readStepInAlert(app, /step (\d+), its last finite state.*not finite/);
  await expect(app.getButton("Train")).toBeVisible();
  expect(lastFiniteStep).toBeGreaterThan(8);
  expect(await app.readScore()).toBeGreaterThan(0);
  expect(await app.readStep()).toBe(lastFiniteStep);
  expect(await app.playground.innerHTML()).not.toMatch(/NaN|Infinity/);
});

test("a transient non-finite value does not change the result", async ({ app, context }) => {
  await addWorkerInitScript(context, instrumentWasm);
  await app.open(FAST_LINK);
  await app.train();
  const expected = await app.readRunBytes();
  await app.reset();
  const { buffer } = await takeCheckpointedSteps(app, 8);
  const firstMoment = parseSavedRun(buffer).getTensorBytes("optimiser").readDoubleLE(0);
  const corruptedCount = await (await getWorker(app)).evaluate((target) => {
    const values = new Float64Array(self.wasmMemory.buffer);
    const indices = [...values.keys()].filter((index) => values[index] === target);
    for (const index of indices) values[index] = Infinity;
    return indices.length;
  }, firstMoment);
  expect(corruptedCount).toBeGreaterThan(0);
  await app.train();
  expect(await app.readRunBytes()).toBe(expected);
});

test.describe("on the GPU", { tag: "@gpu-adapter" }, () => {
  function exposeDevice() {
    const { requestDevice } = GPUAdapter.prototype;
    GPUAdapter.prototype.requestDevice = async function () {
      self.device = await requestDevice.call(this);
      return self.device;
    };
  }

  function loseDevice() {
    self.device.destroy();
  }

  function exhaustMemory() {
    self.device.popErrorScope = async () => new GPUOutOfMemoryError("full");
  }

  for (const [condition, injectFault, cause] of [
    ["is lost", loseDevice, /Running on the CPU.*lost/],
    ["runs out of memory", exhaustMemory, /Running on the CPU.*out of memory/],
  ]) {
    test(`when the device ${condition}, training continues on the CPU with the reason`, async ({ app, context }) => {
      await addWorkerInitScript(context, exposeDevice);
      await app.open("#/stereogram?cases=1000&steps=300");
      await app.backendSelect.selectOption("GPU");
      await expect(app.backendStatus).toContainText("Running on the GPU");
      const worker = await getWorker(app);
      await startSlowTraining(app);
      await worker.evaluate(injectFault);
      await expect(app.backendStatus).toHaveText(cause);
      await app.speedSelect.selectOption("Top");
      await app.expectStep(300);
      expect(await app.readScore()).toBeGreaterThan(0.9);
    });
  }
});
