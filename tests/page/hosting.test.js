// Misconfigured hosts and unsupported browsers each give one message that says how to fix the problem.
import { pathToFileURL } from "node:url";
import { CONTENT_TYPES } from "../../scripts/server.ts";
import { resolveProjectPath } from "../support/files.js";
import { SELECTORS } from "./support/app.js";
import { expect, readSiteFiles, replaceFiles, test } from "./support/hosts.js";

const FAST_LINK = "#/sinusoids?steps=20";

test("opened from a file: URL, it says how to serve it", async ({ app, page }) => {
  await page.goto(pathToFileURL(resolveProjectPath("dist/index.html")).href);
  await app.expectOnlyAlert(/opened as a file.*http\.server/);
});

test("a wrong content type is tolerated for wasm, and reported for scripts", async ({ app, page, startHost }) => {
  const startHostWithPlainText = (extension) =>
    startHost(readSiteFiles(), { types: { ...CONTENT_TYPES, [extension]: "text/plain" } });
  await page.goto((await startHostWithPlainText(".wasm")).url + FAST_LINK);
  await app.train();
  await page.goto((await startHostWithPlainText(".js")).url);
  await app.expectOnlyAlert(/as text\/plain.*text\/javascript/);
});

for (const [name, pathPattern, message, hash = FAST_LINK] of [
  ["entry script", /index-.*js$/, /index-.*js is missing.*404.*Upload/],
  ["shared script", /workerApi-.*js$/, /workerApi-.*js is missing.*404.*Upload/],
  ["style sheet", /index-.*css$/, /index-.*css is missing.*Upload|style sheet did not load.*Upload/],
  ["main wasm module", /wasm$/, /404.*wasm.*upload/],
  ["lazily loaded wasm module", /split_networks/, /Part of the program did not load.*upload/],
  ["catalogue", /catalogue-/, /404.*catalogue.*upload/],
  ["experiment description", /experiment-sinusoids/, /404.*experiment-sinusoids.*upload/],
  ["view", /GraphView-.*js$/, /panel could not be loaded.*upload/, "#/automaton"],
  ["worker script", /worker-/, /worker.*did not load.*upload/],
  ["lesson", /sinusoids-.*js$/, /lesson could not be loaded.*upload/],
  ["dataset", /digits-.*png$/, /404.*digits.*upload/, "#/digits"],
]) {
  test(`a missing ${name} is reported`, async ({ app, page, startHost }) => {
    const host = await startHost(replaceFiles(readSiteFiles(), pathPattern));
    await page.goto(host.url + hash);
    await app.expectOnlyAlert(message);
  });
}

test("HTML in place of a wasm module is reported", async ({ app, page, startHost }) => {
  const files = readSiteFiles();
  const host = await startHost(replaceFiles(files, /wasm$/, files["/index.html"]));
  await page.goto(host.url + FAST_LINK);
  await app.expectOnlyAlert(/wasm file is missing or damaged.*Upload/);
});

for (const [feature, script, message] of [
  ["SIMD", "WebAssembly.validate = () => false", /no WebAssembly SIMD.*newer/],
  ["WebAssembly", "delete globalThis.WebAssembly", /WebAssembly is turned off.*Allow it/],
  ["findLast", "delete Array.prototype.findLast", /too old.*newer/],
]) {
  test(`a browser without ${feature} is reported`, async ({ app, page, startHost }) => {
    await page.addInitScript(script);
    await page.goto((await startHost(readSiteFiles())).url);
    await app.expectOnlyAlert(message);
  });
}

test.describe("with JavaScript disabled", () => {
  test.use({ javaScriptEnabled: false });

  test("the page says that it needs JavaScript", async ({ page, startHost }) => {
    await page.goto((await startHost(readSiteFiles())).url);
    await expect(page.locator("body")).toContainText("needs JavaScript", { useInnerText: true });
  });
});

test("the content security policy blocks inline scripts and styles, but not formulas", async ({ page, startHost }) => {
  await page.goto(`${(await startHost(readSiteFiles())).url}#/boltzmann`);
  const styledCell = page.locator(SELECTORS.lesson).locator('[data-style*="padding-left:0em"]').first();
  await expect(styledCell).toHaveCSS("padding-left", "0px");
  await expect(page.addScriptTag({ content: "document.title = 'ran'" })).rejects.toThrow(/Content Security Policy/);
  await expect(page.addStyleTag({ content: "body { color: red }" })).rejects.toThrow(/Content Security Policy|Event/);
});
