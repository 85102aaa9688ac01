// Vite plugin that writes LICENSES.txt: the licences of the project, its data and all third-party code in the site.
// The library in lib/ bundles a subset of the same code.

import { globSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Plugin } from "vite";
import { WASM_TARGET } from "../setup/rust.ts";
import { type Command, captureStdout, PROJECT_ROOT } from "../shell.ts";

interface BundledPackage {
  name: string;
  version: string;
  /** An SPDX expression. */
  license: string;
  directory: string;
}

/** An entry of `packages` in the output of `cargo metadata`. */
interface CargoPackage extends Omit<BundledPackage, "directory"> {
  manifest_path: string;
  /** Null for the project's own crate. */
  source: string | null;
}

const LICENCE_FILE_PATTERN = /^((un)?licen[cs]e|copying|copyright|notice)/i;

/** Notices for bundled files that no package's licence file covers. */
const OTHER_NOTICES = `Rust standard library (MIT OR Apache-2.0). Copyright (c) The Rust Project Contributors.
Details: https://github.com/rust-lang/rust/blob/main/COPYRIGHT`;

const readText = (...pathSegments: string[]) => readFileSync(join(...pathSegments), "utf8").trim();

/** Returns the npm packages that contain any of the bundle's `moduleIds`. */
function listNpmPackages(moduleIds: string[]): BundledPackage[] {
  const directories = new Set(moduleIds.flatMap((id) => /^[^\0]*\/node_modules\/(@[^/]+\/)?[^/]+/.exec(id)?.[0] ?? []));
  return [...directories].sort().map((directory) => {
    const { name, version, license } = JSON.parse(readText(directory, "package.json"));
    return { name, version, license, directory };
  });
}

function runCargo(args: Command): string {
  const output = captureStdout(["cargo", ...args, "--locked", "--features=parts"]);
  if (output === undefined) throw new Error(`"cargo ${args.join(" ")}" failed, so the crates' licences are unknown.`);
  return output;
}

/** Returns the third-party crates that are linked into the wasm. Macros and build scripts are not. */
function listCrates(): BundledPackage[] {
  // `cargo metadata` has the licences and paths, but only `cargo tree` resolves features exactly.
  const tree = runCargo(["tree", `--target=${WASM_TARGET}`, "--edges=normal,no-proc-macro", "--prefix=none"]);
  const linkedCrates = new Set(tree.match(/^\S+ v\S+/gm));
  const metadata = runCargo(["metadata", `--filter-platform=${WASM_TARGET}`, "--format-version=1"]);
  const crates: CargoPackage[] = JSON.parse(metadata).packages;
  return crates
    .filter(({ name, version, source }) => source && linkedCrates.has(`${name} v${version}`))
    .map(({ name, version, license, manifest_path }) => ({
      name,
      version,
      license,
      directory: dirname(manifest_path),
    }));
}

/** Returns the contents of the licence files in `directory` and in its subdirectory LICENSES. */
function readLicenceTexts(directory: string): string[] {
  return globSync(["*", "LICENSES/*"], { cwd: directory, withFileTypes: true })
    .filter(
      (entry) => entry.isFile() && (LICENCE_FILE_PATTERN.test(entry.name) || entry.parentPath.endsWith("LICENSES")),
    )
    .map((entry) => readText(entry.parentPath, entry.name))
    .sort();
}

const formatSection = (title: string, body: string) => `${"=".repeat(80)}\n${title}\n${"=".repeat(80)}\n\n${body}\n`;

const formatPackageList = (packages: BundledPackage[]) =>
  packages.map(({ name, version, license }) => `${name} ${version} (${license})`).join("\n");

/** Returns one section per distinct licence text, titled with the packages that ship that text. */
function formatLicenceSections(packages: BundledPackage[]): string[] {
  const licences = packages.flatMap(({ name, directory }) =>
    readLicenceTexts(directory).map((text) => ({ name, text })),
  );
  const licencesByText = Map.groupBy(licences, ({ text }) => text.replace(/\s+/g, " "));
  return [...licencesByText.values()].map((copies) => {
    const packageNames = new Set(copies.map(({ name }) => name));
    return formatSection(`Licence of ${[...packageNames].join(", ")}`, copies[0].text);
  });
}

/** List it after the hosting plugin, which would otherwise add the file to the offline cache. */
export const licencesPlugin: Plugin = {
  name: "licences",
  apply: "build",
  enforce: "post",
  generateBundle() {
    const npmPackages = listNpmPackages([...this.getModuleIds()]);
    const crates = listCrates();
    const sections = [
      formatSection("Coherence Playground", readText(PROJECT_ROOT, "LICENSE")),
      formatSection("Datasets", readText(PROJECT_ROOT, "data", "README.md")),
      formatSection("Bundled npm packages", formatPackageList(npmPackages)),
      formatSection("Bundled Rust crates", formatPackageList(crates)),
      formatSection("Other bundled components", OTHER_NOTICES),
      ...formatLicenceSections([...npmPackages, ...crates]),
    ];
    this.emitFile({ type: "asset", fileName: "LICENSES.txt", source: sections.join("\n") });
  },
};
