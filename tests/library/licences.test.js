// dist/LICENSES.txt covers everything that the site and the library ship.
import assert from "node:assert/strict";
import { globSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { test } from "node:test";
import { captureStdout, PROJECT_ROOT } from "../../scripts/shell.ts";
import "../support/requireFreshBuild.js";

const readProjectFile = (path) => readFileSync(join(PROJECT_ROOT, path), "utf8").trim();
const listProjectFiles = (pattern) => globSync(pattern, { cwd: PROJECT_ROOT });
const licences = readProjectFile("dist/LICENSES.txt");

const assertContains = (text) => assert.ok(licences.includes(text), `LICENSES.txt lacks: ${text}`);
const assertListsPackage = (name) =>
  assert.match(licences, new RegExp(`^${RegExp.escape(name)} \\d\\S+ \\(\\S.*\\)$`, "m"));

test("contains the project's licence, and names every dataset", () => {
  assertContains(readProjectFile("LICENSE"));
  for (const path of listProjectFiles("data/*.{png,txt}")) assertContains(basename(path));
});

test("the site ships no font, since the licence of Temml's forbids commercial use", () => {
  assert.deepEqual(listProjectFiles("dist/**/*.{woff,woff2,ttf,otf}"), []);
});

test("contains the licence text of every npm package that the site or the command line imports", () => {
  const sources = listProjectFiles("{www,cli}/**/*.{ts,tsx}").map(readProjectFile).join("\n");
  const packageNames = Object.keys(JSON.parse(readProjectFile("package.json")).devDependencies);
  const importedNames = packageNames.filter((name) => new RegExp(`(from|import) "${name}["/]`).test(sources));
  assert.ok(importedNames.includes("preact"));
  for (const name of importedNames) {
    assertListsPackage(name);
    const [licencePath] = listProjectFiles(`node_modules/${name}/LICENSE*`);
    const text = readProjectFile(licencePath);
    // The Mozilla Public License has no copyright line.
    assertContains(text.match(/^\s*(Copyright.*)/m)?.[1] ?? text.split("\n")[0]);
  }
});

test("lists linked crates, direct and indirect, and no test-only crate", () => {
  for (const name of ["ndarray", "nalgebra", "wgpu", "wasm-bindgen", "wasm_split_helpers", "miniz_oxide"]) {
    assertListsPackage(name);
  }
  assert.match(licences, /^Licence of .*\bndarray\b/m);
  assert.doesNotMatch(licences, /proptest|wasm-bindgen-test/);
});

test("the npm package includes the licences", () => {
  const [{ files }] = JSON.parse(captureStdout(["npm", "pack", "--dry-run", "--json", "--ignore-scripts"]));
  const packedPaths = files.map(({ path }) => path);
  for (const path of ["LICENSE", "dist/LICENSES.txt"]) assert.ok(packedPaths.includes(path), path);
});
