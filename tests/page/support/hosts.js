// Static hosts that a test can alter, break and take offline, each on its own loopback port.
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { extname } from "node:path";
import { test as base, expect } from "@playwright/test";
import { CONTENT_TYPES } from "../../../scripts/server.ts";
import { resolveProjectPath } from "../../support/files.js";
import { App } from "./app.js";

export { expect };

/**
 * Returns the contents of the built site by URL path, under `basePath`. A `versionPrefix` is prepended to the name of
 * every asset and to the service worker's version, as if a new build had changed them all.
 */
export function readSiteFiles({ basePath = "/", versionPrefix = "" } = {}) {
  const assetNames = readdirSync(resolveProjectPath("dist/assets"));
  const renameAssets = (text) =>
    assetNames.reduce((result, name) => result.replaceAll(name, versionPrefix + name), text);
  const paths = ["index.html", "offline.js", ...assetNames.map((name) => `assets/${name}`)];
  return Object.fromEntries(
    paths.map((path) => {
      const bytes = readFileSync(resolveProjectPath(`dist/${path}`));
      const isText = /\.(html|js|css)$/.test(path);
      const body = isText ? renameAssets(String(bytes)).replace('{"version":"', `$&${versionPrefix}`) : bytes;
      return [basePath + renameAssets(path), body];
    }),
  );
}

/** Returns `files` with `body` at each path that matches `pattern`. Without a `body`, those paths give 404. */
export const replaceFiles = (files, pattern, body) =>
  Object.fromEntries(Object.entries(files).map(([path, original]) => [path, pattern.test(path) ? body : original]));

/** Opens `url` in a new tab of `context`, without waiting for the site to start. */
export async function openTab(context, url) {
  const page = await context.newPage();
  await page.goto(url);
  return new App(page);
}

export const test = base.extend({
  /**
   * `startHost(files, { headers, types })` resolves to `{ url, files, isOffline, requestedPaths }`. A test may assign to
   * `files` and `isOffline`. `types` maps a file extension to its content type.
   */
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's dependencies from this pattern.
  startHost: async ({}, use) => {
    const servers = [];
    await use(async (files, { headers = {}, types = CONTENT_TYPES } = {}) => {
      const host = { files, isOffline: false, requestedPaths: new Set() };
      const server = createServer(({ url, socket }, response) => {
        if (host.isOffline) return socket.destroy();
        const path = url.split("?")[0].replace(/\/$/, "/index.html");
        host.requestedPaths.add(path);
        const body = host.files[path];
        const type = types[extname(path)] ?? "text/plain";
        response.writeHead(body ? 200 : 404, { "Content-Type": type, "Cache-Control": "no-store", ...headers });
        response.end(body);
      });
      servers.push(server);
      await once(server.listen(0, "127.0.0.1"), "listening");
      return Object.assign(host, { url: `http://127.0.0.1:${server.address().port}/` });
    });
    for (const server of servers) server.close().closeAllConnections();
  },

  app: ({ page }, use) => use(new App(page)),
});
