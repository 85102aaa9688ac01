// Vite plugin that gives all wasm modules one content hash. With a hash each, the table of their hundreds of URLs would
// be a noticeable part of the first download.

import { createHash } from "node:crypto";
import { globSync, readFileSync } from "node:fs";
import { join, parse } from "node:path";
import type { Plugin } from "vite";
import { WASM_DIRECTORY } from "../build/paths.ts";

/** Captures the variant and the name in the URL that `www/client/modules.ts` builds. */
const URL_PATTERN = /new URL\(`\.\/wasm\/(\$\{\w+\})\/(\$\{\w+\})\.wasm`/;

/** Emits each `<variant>/<name>.wasm` as `assets/<name>-<variant>-<hash>.wasm`, and rewrites the code that fetches it. */
export const wasmAssetsPlugin: Plugin = {
  name: "wasm-assets",
  apply: "build",
  enforce: "pre",
  transform(source) {
    if (!URL_PATTERN.test(source)) return undefined;
    const modules = globSync("*/*.wasm", { cwd: WASM_DIRECTORY })
      .sort()
      .map((path) => ({ ...parse(path), bytes: readFileSync(join(WASM_DIRECTORY, path)) }));
    const hasher = createHash("sha256");
    for (const { dir, name, bytes } of modules) hasher.update(`${dir}/${name}`).update(bytes);
    const hash = hasher.digest("hex").slice(0, 12);
    for (const { dir, name, bytes } of modules) {
      this.emitFile({ type: "asset", fileName: `assets/${name}-${dir}-${hash}.wasm`, source: bytes });
    }
    return source.replace(URL_PATTERN, `new URL(/* @vite-ignore */ \`./$2-$1-${hash}.wasm\``);
  },
};
