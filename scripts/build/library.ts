// Bundles www/client/ and cli/ into lib/: ES modules that import no packages, with their types and the wasm beside them.
import { chmodSync, cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { PROJECT_ROOT, runCommand } from "../shell.ts";
import { writeCatalogue } from "./catalogue.ts";
import { LIBRARY_DIRECTORY, SITE_CATALOGUE_DIRECTORY, WASM_DIRECTORY } from "./paths.ts";
import { staticUrlsPlugin } from "./staticUrlsPlugin.ts";

/** Source files by the name of their bundle. */
const ENTRY_POINTS = {
  index: "www/client/index.ts",
  worker: "www/client/worker.ts",
  nodeWorker: "www/client/nodeWorker.ts",
  engine: "www/client/engine.ts",
  command: "cli/main.ts",
  pool: "cli/pool.ts",
};

/** Writes lib/. The wasm must have been built. */
export async function buildLibrary(): Promise<void> {
  // Imported here, because the package may have been installed after this module was loaded.
  const { build } = await import("rolldown");
  rmSync(LIBRARY_DIRECTORY, { recursive: true, force: true });
  const isNotBundled = (path: string) => path !== SITE_CATALOGUE_DIRECTORY && !/\.(js|wasm\.d\.ts)$/.test(path);
  cpSync(WASM_DIRECTORY, join(LIBRARY_DIRECTORY, "wasm"), { recursive: true, filter: isNotBundled });
  await build({
    input: ENTRY_POINTS,
    external: /^node:/,
    cwd: PROJECT_ROOT,
    plugins: [staticUrlsPlugin],
    output: { dir: LIBRARY_DIRECTORY, format: "es" },
  });
  chmodSync(join(LIBRARY_DIRECTORY, "command.js"), 0o755);
  writeCatalogue();
  runCommand(["tsc", "--project", join("scripts", "build", "tsconfig.library.json")]);
  // tsc mirrors www/, of which only the client's declarations are public.
  const declarationsDirectory = join(LIBRARY_DIRECTORY, "declarations");
  cpSync(join(declarationsDirectory, "client"), LIBRARY_DIRECTORY, { recursive: true });
  rmSync(declarationsDirectory, { recursive: true });
}

interface Bundles {
  index: typeof import("../../www/client/index.ts");
  engine: typeof import("../../www/client/engine.ts");
  pool: typeof import("../../cli/pool.ts");
}

/** Imports `lib/<name>.js`, with the types of its source. */
export function importBundle<Name extends keyof Bundles>(name: Name): Promise<Bundles[Name]> {
  return import(pathToFileURL(join(LIBRARY_DIRECTORY, `${name}.js`)).href);
}
