// The fixtures of tests that use the site as it is built. hosts.js has those of tests that alter or break its host.
import { test as base, expect } from "@playwright/test";
import { serveDirectory } from "../../support/server.js";
import { App } from "./app.js";

export { expect };

export const PHONE = { viewport: { width: 390, height: 844 }, hasTouch: true, isMobile: true };
export const CLIPBOARD_ACCESS = { permissions: ["clipboard-read", "clipboard-write"] };

/** Appends to `errors` each uncaught exception, content security policy violation and request outside `siteUrl`. */
async function collectErrors(context, siteUrl, errors) {
  await context.exposeFunction("reportViolation", (message) => void errors.push(message));
  await context.addInitScript(() =>
    addEventListener("securitypolicyviolation", ({ violatedDirective, blockedURI, sourceFile }) =>
      globalThis.reportViolation(`${blockedURI} violates ${violatedDirective}, in ${sourceFile}`),
    ),
  );
  context.on("weberror", (webError) => errors.push(webError.error().message));
  context.on("request", (request) => {
    if (!request.url().startsWith(siteUrl)) errors.push(`Request outside the site: ${request.url()}`);
  });
}

export const test = base.extend({
  siteUrl: [
    // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's dependencies from this pattern.
    async ({}, use) => {
      const server = await serveDirectory("dist");
      await use(server.url);
      await server.close();
    },
    { scope: "worker" },
  ],

  baseURL: ({ siteUrl }, use) => use(siteUrl),

  /** The test fails if `collectErrors` has found any when it ends. */
  context: async ({ context, siteUrl }, use) => {
    const errors = [];
    await collectErrors(context, siteUrl, errors);
    await use(context);
    expect(errors).toEqual([]);
  },

  app: ({ page }, use) => use(new App(page)),

  /** The site as a second user has it, in a browser context that shares no storage with `app`. */
  secondApp: async ({ browser, siteUrl }, use) => {
    const errors = [];
    const context = await browser.newContext();
    await collectErrors(context, siteUrl, errors);
    await use(new App(await context.newPage()));
    await context.close();
    expect(errors).toEqual([]);
  },
});
