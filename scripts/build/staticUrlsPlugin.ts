// Rolldown plugin that lets an application's bundler find the library's wasm and data files.
import { globSync } from "node:fs";
import { sep } from "node:path";
import type { Plugin } from "rolldown";
import { LIBRARY_DIRECTORY } from "./paths.ts";

/** Captures the template in `new URL(`./wasm/${name}`, import.meta.url)`. */
const TEMPLATE_URL_PATTERN = /new URL\(`(\.\/wasm\/[^`]*\$\{[^`]*)`, import\.meta\.url\)/g;

/** Returns an expression that evaluates `template`, and looks the result up among the files that it can match. */
function formatUrlLookup(template: string): string {
  const entries = globSync(template.replace(/\$\{.*?\}/g, "*"), { cwd: LIBRARY_DIRECTORY })
    .map((path) => JSON.stringify(`./${path.replaceAll(sep, "/")}`))
    .sort()
    .map((literal) => `${literal}: new URL(${literal}, import.meta.url)`);
  if (entries.length === 0) throw new Error(`No file in ${LIBRARY_DIRECTORY} matches ${template}.`);
  return `({ ${entries.join(", ")} })[\`${template}\`]`;
}

/**
 * Replaces each templated URL by a table of literal ones. When Vite's dev server pre-bundles a dependency, it relocates
 * only literal URLs. lib/wasm/ must have been written.
 */
export const staticUrlsPlugin: Plugin = {
  name: "static-urls",
  transform: (source) => source.replace(TEMPLATE_URL_PATTERN, (_, template) => formatUrlLookup(template)),
};
