// The documented installation commands, with the latest npm, in the project that `npm create vite` generates.
import "../support/requireFreshBuild.js";
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { PROJECT_ROOT } from "../../scripts/shell.ts";
import { readProjectFile } from "../support/files.js";
import { APP_SOURCE, testViteApp } from "../support/viteApp.js";
import { createEmptyDirectory, GIT_URL, runInDirectory } from "./support.js";

const runNpm = (directory, ...args) => runInDirectory(directory, ["npm", "exec", "--yes", "--", "npm@latest", ...args]);

/** Returns the arguments of the `npm install` command in docs/command-line.md that ends with `placeholder`. */
function readInstallArguments(placeholder, source) {
  const pattern = new RegExp(`\`npm (install [^\`]*)${RegExp.escape(placeholder)}\``);
  return [...pattern.exec(readProjectFile("docs/command-line.md"))[1].trim().split(" "), source];
}

/** Generates a Vite project, installs the package in it with `installArguments`, and runs it in every way. */
async function checkInstallation(context, installArguments) {
  const directory = createEmptyDirectory(context);
  runInDirectory(directory, [
    "npm",
    "create",
    "--yes",
    "vite@latest",
    ".",
    "--",
    "--template=vanilla",
    "--no-interactive",
  ]);
  runNpm(directory, ...installArguments);

  const { version } = JSON.parse(readProjectFile("package.json"));
  assert.ok(runInDirectory(directory, ["npx", "--no", "--", "coherence-playground", "--version"]).includes(version));
  writeFileSync(join(directory, "src", "main.js"), APP_SOURCE);
  const nodeScore = Number(runInDirectory(directory, [process.execPath, "src/main.js"]));
  const vitePath = createRequire(join(directory, "package.json")).resolve("vite");
  await testViteApp(context, await import(pathToFileURL(vitePath)), directory, nodeScore);
}

test("from the packed tarball", async (context) => {
  const directory = createEmptyDirectory(context);
  const packCommand = ["npm", "pack", "--ignore-scripts", "--silent", "--pack-destination", directory];
  const tarballPath = join(directory, runInDirectory(PROJECT_ROOT, packCommand).trim());
  await checkInstallation(context, readInstallArguments("FILE.tgz", tarballPath));
});

test("from a git URL", (context) => checkInstallation(context, readInstallArguments("git+URL", `git+${GIT_URL}`)));
