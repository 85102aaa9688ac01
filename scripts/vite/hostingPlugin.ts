// Vite plugin that prepares the site for a static host: content security policy, start-up watchdog and service worker.

import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import type { Plugin } from "vite";

const readSiteSource = (path: string) => readFileSync(new URL(`../../www/${path}`, import.meta.url), "utf8");
const computeSha256 = (text: string) => createHash("sha256").update(text).digest("base64");

/** Builds a content security policy that allows no inline script or style other than those in `html`. */
function buildSecurityPolicy(html: string): string {
  const listInlineHashes = (tag: string) =>
    [...html.matchAll(new RegExp(`<${tag}>(.*?)</${tag}>`, "gs"))]
      .map(([, text]) => `'sha256-${computeSha256(text)}'`)
      .join(" ");
  return [
    "default-src 'none'",
    `script-src 'self' 'wasm-unsafe-eval' ${listInlineHashes("script")}`,
    `style-src 'self' ${listInlineHashes("style")}`,
    "img-src 'self' data: blob:",
    "font-src 'self'",
    "connect-src 'self'",
    "worker-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
  ].join("; ");
}

/** Inlines the watchdog and the policy into index.html, and emits the service worker as `offline.js`. */
export const hostingPlugin: Plugin = {
  name: "hosting",
  apply: "build",
  enforce: "post",
  generateBundle(_, bundle) {
    const { "index.html": page, ...otherFiles } = bundle;
    if (page?.type !== "asset") throw new Error("The build has no index.html.");
    const watchdogTag = `<script>${readSiteSource("app/watchdog.js")}</script>`;
    const html = String(page.source).replace("<!-- watchdog -->", () => watchdogTag);
    const policyTag = `<meta http-equiv="Content-Security-Policy" content="${buildSecurityPolicy(html)}" />`;
    page.source = html.replace("<!-- policy -->", policyTag);

    const files = Object.keys(otherFiles).sort();
    const manifest = {
      version: computeSha256(page.source + files.join()).slice(0, 12),
      entry: Object.values(otherFiles).find((file) => file.type === "chunk" && file.name === "index")?.fileName,
      files,
    };
    const source = `const BUILD = ${JSON.stringify(manifest)};\n${readSiteSource("storage/serviceWorker.js")}`;
    this.emitFile({ type: "asset", fileName: "offline.js", source });
  },
};
