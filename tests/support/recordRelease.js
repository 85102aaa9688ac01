// node tests/support/recordRelease.js PACKAGE_DIRECTORY: records the public interface of the built package there in
// tests/fixtures/release/library.json. Run it on a release, never to make tests/library/compatibility.test.js pass.
import { writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { resolveProjectPath } from "./files.js";
import {
  describeDeclaration,
  describePresetRun,
  describeResumedRun,
  describeUserInputs,
  listResultFields,
} from "./publicInterface.js";
import { disableRelaxedSimd } from "./simd.js";

/** Like `JSON.stringify` with indentation, but values nested deeper than `depth` take one line. */
function formatJson(value, depth, indent = "") {
  if (depth === 0 || !(value instanceof Object)) return JSON.stringify(value);
  if (Array.isArray(value)) return JSON.stringify(value, null, 2).replaceAll("\n", `\n${indent}`);
  const lines = Object.entries(value).map(
    ([key, field]) => `\n${indent}  "${key}": ${formatJson(field, depth - 1, `${indent}  `)}`,
  );
  return `{${lines}\n${indent}}`;
}

disableRelaxedSimd();
const library = await import(pathToFileURL(resolve(process.argv[2], "lib/index.js")));

const experiments = {};
for (const experiment of await library.experiments()) {
  const { id, presets } = experiment;
  const presetRuns = {};
  for (const preset of presets) presetRuns[preset] = await describePresetRun(library, id, preset);
  const resumedRun = await describeResumedRun(library, id);
  experiments[id] = { ...describeDeclaration(experiment), presetRuns, resumedRun };
}
const release = {
  experiments,
  userInputs: await describeUserInputs(library),
  resultFields: await listResultFields(library),
};
writeFileSync(resolveProjectPath("tests/fixtures/release/library.json"), `${formatJson(release, 4)}\n`);
