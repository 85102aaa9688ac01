// Turns the compiled crate into an optimised main module, modules that are loaded on demand, and their bindings.
import { globSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type Binaryen from "binaryen";
import { exitWithError, runCommand } from "../shell.ts";
import { getBaselineFeatures, importBinaryen } from "./binaryen.ts";

/** The generated module that loads the chunks. */
export const LOADER_FILE = "__wasm_split.js";

/**
 * Patterns and replacements that make the generated loader use the library's `compileModule`. wasm-split has no option
 * for a custom loader, and its own (`fetch` and `instantiateStreaming`) fails in Node and on a wrong MIME type.
 */
const LOADER_PATCHES: [RegExp, string][] = [
  [/^/g, 'import { compileModule } from "../../modules.ts";\n'],
  [/fetch\(new URL\("\.\/(\w+)\.wasm", import\.meta\.url\)\)/g, 'compileModule("$1")'],
  [/WebAssembly\.instantiateStreaming\(src,/g, "WebAssembly.instantiate(await src,"],
];

function patchLoader(loaderPath: string): void {
  let source = readFileSync(loaderPath, "utf8");
  for (const [pattern, replacement] of LOADER_PATCHES) {
    if (source.search(pattern) < 0)
      exitWithError(`${loaderPath} has no match for ${pattern}. Check wasm-split-cli's version.`);
    source = source.replace(pattern, replacement);
  }
  writeFileSync(loaderPath, source);
}

/** Splits the module at `modulePath`, and writes the resulting modules and their bindings to `outputDirectory`. */
export function splitModule(modulePath: string, outputDirectory: string): void {
  runCommand(["wasm-split-cli", modulePath, outputDirectory, "--out-name=core"]);
  const mainModulePath = join(outputDirectory, "core.wasm");
  const flags = ["--target=web", "--out-name=core", "--omit-default-module-path", "--keep-lld-exports"];
  runCommand(["wasm-bindgen", mainModulePath, ...flags, "--out-dir", outputDirectory]);
  rmSync(mainModulePath);
  patchLoader(join(outputDirectory, LOADER_FILE));
}

/**
 * Gives the functions that `module` imports short names, there and in the bindings at `bindingsPath`. wasm-bindgen's
 * names end in hashes, which do not compress. Binaryen's own pass for this would rename the exports too.
 */
function shortenImportNames(binaryen: typeof Binaryen, module: Binaryen.Module, bindingsPath: string): void {
  const functions = Array.from({ length: module.getNumFunctions() }, (_, index) =>
    binaryen.getFunctionInfo(module.getFunctionByIndex(index)),
  );
  const imports = functions.filter(({ base }) => base?.startsWith("__wbg_"));
  const longNames = imports.map(({ base }) => base).sort();
  const shortNames = new Map(longNames.map((name, index) => [name, `$${index.toString(36)}`]));
  for (const { name, module: moduleName, base, params, results } of imports) {
    module.removeFunction(name);
    module.addFunctionImport(name, moduleName as string, shortNames.get(base) as string, params, results);
  }
  const bindings = readFileSync(bindingsPath, "utf8");
  writeFileSync(
    bindingsPath,
    bindings.replace(/\b__wbg_\w+/g, (name) => shortNames.get(name) ?? name),
  );
}

/** Optimises and strips every wasm module in `directory`, in place. */
export async function optimiseModules(directory: string): Promise<void> {
  const binaryen = await importBinaryen();
  const features = getBaselineFeatures(binaryen) | binaryen.Features.RelaxedSIMD;
  // Level 3 takes 60% longer, and gives the same size.
  binaryen.setOptimizeLevel(2);
  binaryen.setShrinkLevel(0);
  // Only a stack that is about to overflow reaches the first kilobyte. Assuming so saves an addition before most loads.
  binaryen.setLowMemoryUnused(true);
  for (const fileName of globSync("*.wasm", { cwd: directory })) {
    const path = join(directory, fileName);
    const module = binaryen.readBinary(readFileSync(path));
    module.setFeatures(features);
    module.optimize();
    if (fileName === "core_bg.wasm") shortenImportNames(binaryen, module, join(directory, "core.js"));
    // Instances of one generic function become neighbours, which gzip compresses better.
    module.runPasses(["reorder-functions-by-name", "strip-debug", "strip-producers", "strip-target-features"]);
    writeFileSync(path, module.emitBinary());
    module.dispose();
  }
}
