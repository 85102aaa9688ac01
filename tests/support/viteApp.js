// An application that uses the installed package, for tests that bundle and serve it.
import assert from "node:assert/strict";
import { join } from "node:path";
import { launchChromium } from "../../scripts/chromium.ts";
import { serveDirectory } from "./server.js";

/** Fits a model, then trains an experiment that needs a worker, a wasm chunk and a dataset, and logs its score. */
export const APP_SOURCE = `import { createRun, experiments, fitModel } from "coherence-playground";
const [{ id }] = (await experiments()).filter(({ id }) => id === "digits");
const run = await createRun(id, { sequences: 100, labelledFrames: 100, states2: 20 });
const x = Array.from({ length: 200 }, (_, index) => Math.sin(index ** 2));
const model = await fitModel({ views: [x, x.map(Math.abs)] }, { outputSize: 1, steps: 200 });
const { shape } = await model.encodeBatch(x);
if (!(model.metrics.correlations[0] > 0.8 && shape[0] === 200)) throw new Error(model.metrics.summary);
console.log((await run.train()).score.toFixed(3));`;

/** Opens `url` in Chromium, and returns the number that the page logs. Rejects on an uncaught exception. */
async function readLoggedScore(url) {
  await using browser = await launchChromium();
  const page = await browser.newPage();
  const { promise, resolve, reject } = Promise.withResolvers();
  page.on("console", (message) => message.type() === "log" && resolve(Number(message.text())));
  page.on("pageerror", reject);
  const [score] = await Promise.all([promise, page.goto(url)]);
  return score;
}

/** Runs subtests of `context`: with no configuration, `vite` builds and serves the app in `directory`. */
export async function testViteApp(context, vite, directory, expectedScore) {
  assert.ok(expectedScore > 0.3);
  const options = { root: directory, configFile: false, logLevel: "error" };
  await context.test("built", async (context) => {
    await vite.build({ ...options, base: "./" });
    const server = await serveDirectory(join(directory, "dist"));
    context.after(() => server.close());
    assert.equal(await readLoggedScore(server.url), expectedScore);
  });
  await context.test("on the dev server", async (context) => {
    const server = await vite.createServer({ ...options, server: { host: "127.0.0.1", port: 0 } });
    context.after(() => server.close());
    await server.listen();
    assert.equal(await readLoggedScore(server.resolvedUrls.local[0]), expectedScore);
  });
}
