import "../support/requireFreshBuild.js";
import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { createRun, loadModel } from "coherence-playground";
import { launchChromium } from "../../scripts/chromium.ts";
import { serveDirectory } from "../support/server.js";
import { generateViews, QUICK_CONFIG } from "../support/views.js";

let server;
let browser;
let page;

before(async () => {
  [server, browser] = await Promise.all([serveDirectory("lib"), launchChromium()]);
  page = await browser.newPage();
  await page.route(server.url, (route) => route.fulfill({ contentType: "text/html", body: "<!doctype html>" }));
  await page.goto(server.url);
});
after(() => Promise.all([browser.close(), server.close()]));

test("without a bundler, a run trains in a worker, saves, loads and predicts", async () => {
  const { score, predictions, copyPredictions } = await page.evaluate(async () => {
    const { createRun, loadRun } = await import("./index.js");
    const run = await createRun("stereogram", { seed: 3 });
    const { score } = await run.train();
    const { inputs } = await run.sample(5);
    const copy = await loadRun(await run.save());
    return { score, predictions: await run.predict(inputs), copyPredictions: await copy.predict(inputs) };
  });
  assert.ok(score > 0.97);
  assert.equal(predictions.length, 5);
  assert.deepEqual(copyPredictions, predictions);
  assert.equal(page.workers().length, 2);
});

test("errors from the worker keep their messages, and dispose rejects pending calls", async () => {
  const messages = await page.evaluate(async () => {
    const { createRun } = await import("./index.js");
    const getErrorMessage = (promise) => promise.catch((error) => error instanceof Error && error.message);
    const run = await createRun("shift");
    const inputError = await getErrorMessage(run.predict([[1]]));
    const disposalError = getErrorMessage(run.train({ steps: 1e6 }));
    setTimeout(() => run.dispose(), 100);
    return [inputError, await disposalError, await getErrorMessage(createRun("shift", { shifts: 4 }))];
  });
  assert.match(messages.join("\n"), /row 0 has 1 values.*\n.*disposed.*\n"shifts" must be/);
});

test("with relaxed SIMD, pixels of unknown depth stay unknown", async () => {
  const base64Pixels = await page.evaluate(async () => {
    const { panels } = await (await (await import("./index.js")).createRun("photos")).snapshot();
    return btoa(
      Array.from(panels.find(({ id }) => id === "truth").view.pixels, (byte) => String.fromCharCode(byte)).join(""),
    );
  });
  const pixels = Buffer.from(base64Pixels, "base64");
  const unknownFraction = pixels.filter((value) => value === 0).length / pixels.length;
  assert.ok(unknownFraction > 0.03 && unknownFraction < 0.15, `unknownFraction is ${unknownFraction}`);
  const { panels } = await (await createRun("photos")).snapshot();
  assert.ok(pixels.equals(Buffer.from(panels.find(({ id }) => id === "truth").view.pixels)));
});

test("fitModel trains in a worker, Node reads its file, and abort and dispose end the workers", async () => {
  const modelPage = await browser.newPage();
  await modelPage.route(server.url, (route) => route.fulfill({ contentType: "text/html", body: "<!doctype html>" }));
  await modelPage.goto(server.url);
  const workerExits = [];
  modelPage.on("worker", (worker) => workerExits.push(new Promise((resolve) => worker.on("close", resolve))));
  const views = generateViews(1, 300);
  const { bytes, outputs, abortName } = await modelPage.evaluate(
    async ([views, config]) => {
      const { fitModel } = await import("./index.js");
      using model = await fitModel({ views }, config);
      const controller = new AbortController();
      const options = { signal: controller.signal, onProgress: ({ step }) => step > 0 && controller.abort() };
      return {
        bytes: await model.saveBytes(),
        outputs: (await model.encodeBatch(views[1], { view: 1 })).data,
        abortName: await fitModel({ views }, { steps: 1_000_000 }, options).catch(({ name }) => name),
      };
    },
    [views, QUICK_CONFIG],
  );
  using copy = await loadModel(bytes);
  assert.deepEqual((await copy.encodeBatch(views[1], { view: 1 })).data, outputs);
  assert.equal(abortName, "AbortError");
  assert.equal((await Promise.all(workerExits)).length, 3);
});
