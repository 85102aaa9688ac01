// Builds pkg/ with wasm-pack alone, without the splitting and bundling of `npm run build`, and loads it.
import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { test } from "node:test";
import { runCommand } from "../../scripts/shell.ts";

// Unoptimised, because that compiles in a fraction of the time.
runCommand(["wasm-pack", "build", "--target", "web", "--dev"], { CARGO_PROFILE_DEV_OPT_LEVEL: "0" });

test("the package from wasm-pack loads and trains", async () => {
  const { default: initialise, CoreRun } = await import("../../pkg/coherence_playground.js");
  await initialise({
    module_or_path: await readFile(new URL("../../pkg/coherence_playground_bg.wasm", import.meta.url)),
  });
  const readAsset = (name) => readFile(new URL(`../../data/${name}`, import.meta.url));
  const run = await CoreRun.create("sinusoids", {}, "cpu", {}, readAsset);
  const initialObjective = (await run.metrics()).objective;
  await run.advance(20);
  assert.ok((await run.metrics()).objective > initialObjective);
});
