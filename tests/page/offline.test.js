import { SELECTORS } from "./support/app.js";
import { expect, openTab, readSiteFiles, replaceFiles, test } from "./support/hosts.js";

test.use({ serviceWorkers: "allow" });

const FAST_LINK = "#/sinusoids?steps=20";
const SECOND_VERSION = { versionPrefix: "second-" };
const NESTED_COPY = { basePath: "/inner/" };

/**
 * As `readSiteFiles`, with the service worker's timers disabled. Its network timeout would otherwise serve the cached
 * page whenever the test's host is slow to respond.
 */
function readFilesWithoutTimeout(options) {
  const files = readSiteFiles(options);
  const path = `${options?.basePath ?? "/"}offline.js`;
  return { ...files, [path]: `self.setTimeout = () => 0;\n${files[path]}` };
}

/** Returns one name per cached version of each copy of the site. */
const listVersionCaches = async ({ page }) =>
  (await page.evaluate(() => caches.keys())).filter((name) => !name.endsWith(" page"));

const getEntryScript = ({ page }) => page.locator("script[type=module]");

async function waitUntilCached(app) {
  await app.getButton("Share").click();
  await expect(app.page.getByText("Ready to work offline")).toBeVisible();
  await app.page.keyboard.press("Escape");
}

/** Waits until no service worker is being installed. */
async function waitForInstallation({ page }) {
  const isInstalling = async () => Boolean((await navigator.serviceWorker.getRegistration()).installing);
  await expect.poll(() => page.evaluate(isInstalling)).toBe(false);
}

test("after one visit it works offline, with lessons and datasets", async ({ context, startHost }) => {
  const host = await startHost(readFilesWithoutTimeout());
  const onlineTab = await openTab(context, host.url + FAST_LINK);
  await waitUntilCached(onlineTab);
  await onlineTab.page.close();
  host.isOffline = true;

  const app = await openTab(context, `${host.url}?embed#/shift?steps=20`);
  await app.train();
  await expect(app.exercisesHeading).toBeVisible();
  await app.open(`${host.url}index.html#/digits`);
  expect(await app.readScore()).toBeGreaterThanOrEqual(0);
  await expect(app.alert).toHaveCount(0);
});

test("a new version replaces the cached one, and breaks no open tab or other copy", async ({ context, startHost }) => {
  const nestedFiles = readFilesWithoutTimeout(NESTED_COPY);
  const host = await startHost({ ...readFilesWithoutTimeout(), ...nestedFiles });
  const oldTab = await openTab(context, host.url + FAST_LINK);
  await waitUntilCached(oldTab);
  await oldTab.train();
  const nestedTab = await openTab(context, `${host.url}inner/${FAST_LINK}`);
  await waitUntilCached(nestedTab);

  host.files = { ...readFilesWithoutTimeout(SECOND_VERSION), ...nestedFiles };
  const newTab = await openTab(context, host.url + FAST_LINK);
  await expect(getEntryScript(newTab)).toHaveAttribute("src", /second-/);
  await expect.poll(() => listVersionCaches(newTab)).toHaveLength(3);
  await waitForInstallation(newTab);

  // These load a worker, a lesson and a dialog under names that the host no longer has.
  await oldTab.experimentSelect.selectOption("shift");
  await expect(oldTab.page.locator(SELECTORS.lesson)).toContainText("shift");
  await oldTab.selectTool("Sweep…");
  await expect(oldTab.dialog).toBeVisible();
  await oldTab.waitForReady();
  await expect(oldTab.alert).toHaveCount(0);

  await oldTab.open(`${host.url}inner/${FAST_LINK}`);
  expect(await oldTab.readStep(), "one copy's run is not restored in the other").toBe(0);
  host.isOffline = true;
  await newTab.reload();
  await newTab.train();
  await expect(getEntryScript(newTab)).toHaveAttribute("src", /second-/);
  await nestedTab.reload();
  await expect(getEntryScript(nestedTab)).not.toHaveAttribute("src", /second-/);
});

for (const [description, files] of [
  ["has no page at that path", {}],
  ["has a page of its own", { "/index.html": "<title>Another program</title>" }],
]) {
  test(`the site yields a local port to a program that ${description}`, async ({ app, page, startHost }) => {
    const countStoredItems = async () =>
      [await navigator.serviceWorker.getRegistrations(), await caches.keys(), await indexedDB.databases()].flat()
        .length;
    const host = await startHost(readSiteFiles());
    await app.open(host.url + FAST_LINK);
    await app.train();
    await waitUntilCached(app);
    host.files = { ...files, "/other.html": "<title>Other</title>" };
    await page.goto(`${host.url}other.html`);
    const newTab = await page.context().newPage();
    // Chromium fails a navigation to an empty 404 response.
    await newTab.goto(host.url).catch(() => {});
    await expect.poll(() => page.evaluate(countStoredItems)).toBe(0);
    await expect(newTab).not.toHaveTitle(/Coherence/);
  });
}

test("a partly uploaded version does not replace the cached one", async ({ app, page, startHost }) => {
  const host = await startHost(readFilesWithoutTimeout());
  await app.open(host.url + FAST_LINK);
  await waitUntilCached(app);
  host.files = replaceFiles(readFilesWithoutTimeout(SECOND_VERSION), /png$/);
  await page.evaluate(async () => void (await (await navigator.serviceWorker.getRegistration()).update()));
  await waitForInstallation(app);
  host.isOffline = true;
  await app.reload();
  await expect(getEntryScript(app)).not.toHaveAttribute("src", /second-/);
});

test("an old version's cache is deleted once unused, and another copy's is kept", async ({ app, page, startHost }) => {
  const nestedFiles = readFilesWithoutTimeout(NESTED_COPY);
  const host = await startHost({ ...readFilesWithoutTimeout(), ...nestedFiles });
  await app.open(`${host.url}inner/${FAST_LINK}`);
  await waitUntilCached(app);
  await app.open(host.url + FAST_LINK);
  await waitUntilCached(app);
  const [nestedCache, oldCache] = await listVersionCaches(app);

  host.files = { ...readFilesWithoutTimeout(SECOND_VERSION), ...nestedFiles };
  await page.reload();
  await expect.poll(() => listVersionCaches(app)).toHaveLength(3);
  await waitForInstallation(app);
  await page.goto(`${host.url}inner/${FAST_LINK}`);
  await expect.poll(() => listVersionCaches(app)).toEqual([nestedCache, oldCache.replace(/\S+$/, "second-$&")]);
});
