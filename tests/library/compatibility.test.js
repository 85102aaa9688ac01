// Compares this build with the release recorded in tests/fixtures/release. Additions pass; any other difference breaks
// users' programs, links or saved runs.
import "../support/requireFreshBuild.js";
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import * as library from "coherence-playground";
import { relaxedSimd } from "wasm-feature-detect";
import { readFixture } from "../support/files.js";
import {
  describeDeclaration,
  describePresetRun,
  describeResumedRun,
  describeUserInputs,
  listResultFields,
} from "../support/publicInterface.js";
import { disableRelaxedSimd } from "../support/simd.js";

disableRelaxedSimd();
assert.equal(await relaxedSimd(), false, "the recorded hashes require the build without relaxed SIMD");

const release = readFixture("release/library.json");
const experiments = await library.experiments();

/** Lists where `actual` differs from `expected`. Its objects may have more keys, and its arrays more items. */
function listDifferences(actual, expected, path = "") {
  if (Array.isArray(expected)) {
    return expected.filter((item) => !actual?.includes(item)).map((item) => `${path}: "${item}" is missing`);
  }
  if (expected instanceof Function) return expected(actual) ? [] : [`${path}: ${actual} is out of tolerance`];
  if (expected instanceof Object) {
    if (!actual) return [`${path} is missing`];
    return Object.entries(expected).flatMap(([key, value]) => listDifferences(actual[key], value, `${path}.${key}`));
  }
  return actual === expected ? [] : [`${path}: expected ${expected}, got ${actual}`];
}

const assertCompatible = (actual, expected) => assert.deepEqual(listDifferences(actual, expected), []);

/** In `descendants`, these methods now compute their gradients in f32, where the release used f64. */
const ROUNDED_METHOD_PATTERN = /^(agreement|vicreg|barlow|infoNce)/;

/** Relaxes what `descendants` recorded for those methods: metrics to a tolerance, and tensors to their shapes. */
function allowRounding({ presetRuns, resumedRun }) {
  const relaxEntries = (object, relaxValue) => {
    for (const key of Object.keys(object)) if (ROUNDED_METHOD_PATTERN.test(key)) object[key] = relaxValue(object[key]);
  };
  relaxEntries(resumedRun.metrics, (expected) => (actual) => Math.abs(actual - expected) < 1e-5);
  relaxEntries(resumedRun.tensors, (expected) => (actual) => actual?.split(" ")[0] === expected.split(" ")[0]);
  relaxEntries(resumedRun.historyHashes, () => Boolean);
  for (const presetRun of Object.values(presetRuns)) delete presetRun.tensorHash;
}

allowRounding(release.experiments.descendants);

test("exports the released functions, error class and run methods", async () => {
  assertCompatible(Object.keys(library), ["experiments", "createRun", "loadRun", "resolveSettings", "Crash"]);
  assert.equal(String(new library.Crash("reason")), "Crash: reason");

  const run = await library.createRun("sinusoids");
  const methods = "train metrics history setup sample predict setTest setPace snapshot save checkpoint export dispose";
  for (const name of methods.split(" ")) assert.equal(typeof run[name], "function", name);
  run.dispose();
});

test("results have the released fields", async () => {
  assertCompatible(await listResultFields(library), release.resultFields);
});

test("user data is saved in the released tensors, and a stroke string draws the released pixels", async () => {
  assertCompatible(await describeUserInputs(library), release.userInputs);
});

for (const [id, { presetRuns, resumedRun, ...declaration }] of Object.entries(release.experiments)) {
  describe(id, () => {
    test("declares the released parameters, presets and inputs", () => {
      assertCompatible(describeDeclaration(experiments.find((experiment) => experiment.id === id)), declaration);
    });

    test("continues its saved run to the released bits", async () => {
      assertCompatible(await describeResumedRun(library, id), resumedRun);
    });

    for (const [preset, expected] of Object.entries(presetRuns)) {
      test(`trains preset ${preset} to the released bits, with the released panels, metrics and terms`, async () => {
        assertCompatible(await describePresetRun(library, id, preset), expected);
      });
    }
  });
}
