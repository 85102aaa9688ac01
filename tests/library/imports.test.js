// Checks the layering of www/, from the syntax tree of each source file. Imports of types count too.
import assert from "node:assert/strict";
import { globSync, readFileSync } from "node:fs";
import { join, posix, sep } from "node:path";
import { test } from "node:test";
import { parseSync, Visitor } from "rolldown/utils";

const WWW_DIRECTORY = join(import.meta.dirname, "..", "..", "www");

/** A file may import from its own directory and from earlier ones. lessons/ is not listed, since it holds no code. */
const LAYERS = ["common", "client", "storage", "state", "ui", "views", "features", "app"];

const DOM_GLOBALS = ["document", "window", "location", "navigator", "addEventListener", "matchMedia"];

/** Returns what the file at `path` imports, and the names of its identifiers. Paths are relative to www/. */
function parseModule(path, source) {
  const { program, errors } = parseSync(path, source);
  assert.deepEqual(errors, [], `${path} does not parse`);
  const specifiers = [];
  const identifiers = new Set();
  const addSpecifier = ({ source }) => typeof source?.value === "string" && specifiers.push(source.value);
  new Visitor({
    ImportDeclaration: addSpecifier,
    ImportExpression: addSpecifier,
    ExportAllDeclaration: addSpecifier,
    ExportNamedDeclaration: addSpecifier,
    TSImportType: addSpecifier,
    Identifier: ({ name }) => identifiers.add(name),
  }).visit(program);
  const isRelative = (specifier) => specifier.startsWith(".");
  return {
    path,
    importedPaths: specifiers.filter(isRelative).map((specifier) => posix.join(posix.dirname(path), specifier)),
    importedPackages: specifiers.filter((specifier) => !isRelative(specifier)),
    identifiers,
  };
}

const getLayerIndex = (path) => LAYERS.indexOf(path.split("/")[0]);
const getFeatureName = (path) => (path.startsWith("features/") ? path.split("/")[1] : undefined);

function isImportAllowed(importerPath, importedPath) {
  // The page shows the package's version.
  if (importedPath === "../package.json") return true;
  const importerLayer = getLayerIndex(importerPath);
  const importedLayer = getLayerIndex(importedPath);
  if (importedLayer === importerLayer) return getFeatureName(importerPath) === getFeatureName(importedPath);
  return importedLayer >= 0 && importedLayer < importerLayer;
}

function findForbiddenImports(modules) {
  return modules.flatMap(({ path, importedPaths }) =>
    importedPaths.filter((imported) => !isImportAllowed(path, imported)).map((imported) => `${path} -> ${imported}`),
  );
}

/** Returns one cycle for each back edge of a depth-first search. */
function findImportCycles(modules) {
  const importsByPath = new Map(modules.map(({ path, importedPaths }) => [path, importedPaths]));
  const visitedPaths = new Set();
  const cycles = [];
  function visitModule(path, ancestors) {
    if (ancestors.includes(path)) cycles.push([...ancestors.slice(ancestors.indexOf(path)), path].join(" -> "));
    if (visitedPaths.has(path)) return;
    visitedPaths.add(path);
    for (const imported of importsByPath.get(path) ?? []) visitModule(imported, [...ancestors, path]);
  }
  for (const { path } of modules) visitModule(path, []);
  return cycles;
}

const modules = globSync("**/*.{ts,tsx,js}", { cwd: WWW_DIRECTORY })
  .map((path) => path.replaceAll(sep, "/"))
  // The build generates these.
  .filter((path) => !path.startsWith("client/wasm/"))
  .map((path) => parseModule(path, readFileSync(join(WWW_DIRECTORY, path), "utf8")));

test("every source file is in a layer, and every layer has files", () => {
  const directories = new Set(modules.map(({ path }) => path.split("/")[0]));
  assert.deepEqual(directories, new Set(LAYERS));
});

test("no file imports a later layer or another feature", () => {
  assert.deepEqual(findForbiddenImports(modules), []);
});

test("there is no import cycle", () => {
  assert.deepEqual(findImportCycles(modules), []);
});

test("state/ uses no DOM global, style sheet or package", () => {
  for (const { path, importedPaths, importedPackages, identifiers } of modules) {
    if (!path.startsWith("state/")) continue;
    const domGlobals = DOM_GLOBALS.filter((name) => identifiers.has(name));
    const otherFiles = importedPaths.filter((imported) => !imported.endsWith(".ts"));
    assert.deepEqual([...domGlobals, ...otherFiles, ...importedPackages], [], path);
  }
});

test("the checks detect each form of import, and cycles", () => {
  const statements = [
    'import { a } from "../ui/a.ts";',
    'import type { A } from "../ui/a.ts";',
    'import "../ui/a.ts";',
    'export * from "../ui/a.ts";',
    'export { a } from "../ui/a.ts";',
    'await import("../ui/a.ts");',
    'type A = typeof import("../ui/a.ts");',
  ];
  for (const statement of statements) {
    assert.deepEqual(
      findForbiddenImports([parseModule("state/b.ts", statement)]),
      ["state/b.ts -> ui/a.ts"],
      statement,
    );
  }
  assert.equal(findForbiddenImports([parseModule("features/a/a.ts", 'import "../b/b.ts";')]).length, 1);
  const cyclicModules = [parseModule("ui/a.ts", 'import "./b.ts";'), parseModule("ui/b.ts", 'import "./a.ts";')];
  assert.deepEqual(findImportCycles(cyclicModules), ["ui/a.ts -> ui/b.ts -> ui/a.ts"]);
});
