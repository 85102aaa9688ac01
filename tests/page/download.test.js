import { gzipSync } from "node:zlib";
import { expect, readSiteFiles, replaceFiles, test } from "./support/hosts.js";

// The page prefetches the other files after a run's first step, or after an idle delay. This disables that delay's timer.
test.beforeEach(({ context }) =>
  context.addInitScript(() => {
    const { setTimeout } = globalThis;
    globalThis.setTimeout = (callback, delayMs, ...args) =>
      delayMs >= 2000 ? 0 : setTimeout(callback, delayMs, ...args);
  }),
);

/** Opens `hash`, and returns the gzipped kilobytes that it fetches, without the datasets. */
async function measureDownload(app, host, hash) {
  await app.open(host.url + hash);
  await expect(app.score).toHaveText(/\d/);
  await app.page.waitForLoadState("networkidle");
  const paths = [...host.requestedPaths].filter((path) => !path.endsWith(".png"));
  const kilobytes = paths.reduce((sum, path) => sum + gzipSync(host.files[path]).length / 1000, 0);
  console.log(`${hash || "The front page"}: ${kilobytes.toFixed(0)} KB in ${paths.length} files`);
  return kilobytes;
}

// The largest experiment of each chunk that is within the limit.
for (const id of ["discontinuities", "boltzmann", "pictionary", "digits", "descendants", "photos", "senses"]) {
  test(`a link to ${id} fetches at most 600 KB gzipped, and its data`, async ({ app, startHost }) => {
    expect(await measureDownload(app, await startHost(readSiteFiles()), `#/${id}`)).toBeLessThanOrEqual(600);
  });
}

test("without an adapter, images fetches no GPU code, and at most 850 KB gzipped", async ({ app, startHost }) => {
  const host = await startHost(readSiteFiles());
  expect(await measureDownload(app, host, "#/images")).toBeLessThanOrEqual(850);
  expect([...host.requestedPaths].filter((path) => path.includes("split_gpu"))).toEqual([]);
});

for (const [name, hash] of [
  ["the front page's demo", ""],
  ["the first lesson", "#/stereogram"],
]) {
  test(`${name} trains after a download of at most 500 KB gzipped`, async ({ app, startHost }) => {
    const host = await startHost(readSiteFiles());
    expect(await measureDownload(app, host, hash)).toBeLessThanOrEqual(500);
    expect([...host.requestedPaths].filter((path) => path.endsWith(".png"))).toEqual([]);

    host.isOffline = true;
    await app.getButton("Train").click();
    await expect(app.score).toHaveText(/^0\.[5-9]/);
  });
}

test("a module that fails to load is reported, keeps the run, and loads on retry", async ({ app, page, startHost }) => {
  const files = readSiteFiles();
  const host = await startHost(files);
  await app.open(`${host.url}#/stereogram?steps=20`);
  host.files = replaceFiles(files, /split_hierarchies/);
  await app.train();
  await app.experimentSelect.selectOption("automaton");
  await expect(app.alert).toContainText("Part of the program did not load");
  expect(await app.readStep()).toBe(20);

  host.files = files;
  await app.setHash("#/automaton?seed=2");
  await expect(page).toHaveTitle(/^Automaton/);
  await app.waitForReady();
  await expect(app.alert).toHaveCount(0);
});
