// A Rust project that depends on the crate by git URL, and has neither this project's lock file nor its .cargo/.
import { appendFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { WASM_TARGET } from "../../scripts/setup/rust.ts";
import { createEmptyDirectory, GIT_URL, runInDirectory } from "./support.js";

test("a Rust project depends on the crate by git URL", async (context) => {
  const directory = createEmptyDirectory(context);
  runInDirectory(directory, ["cargo", "init", "--lib", "--name=consumer", "--vcs=none"]);
  appendFileSync(
    join(directory, "Cargo.toml"),
    `coherence-playground = { git = "${GIT_URL}", default-features = false }
[features]
default = ["coherence-playground/default"]
`,
  );
  writeFileSync(join(directory, "src", "lib.rs"), "pub use coherence_playground::model::Trainer;\n");

  for (const target of [WASM_TARGET, "host-tuple"]) {
    for (const featureFlag of ["--no-default-features", "--features=default"]) {
      await context.test(`for ${target} with ${featureFlag}`, () => {
        runInDirectory(directory, ["cargo", "check", "--quiet", `--target=${target}`, featureFlag]);
      });
    }
  }
});
