// Checks the built declarations against the released ones by structure, so a type may be an alias of a renamed one.
import "../support/requireFreshBuild.js";
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdtempDisposableSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { readProjectFile, resolveProjectPath } from "../support/files.js";

const RELEASED_TYPES_PATH = "tests/fixtures/release/types.d.ts";
const formatImportPath = (path) => JSON.stringify(resolveProjectPath(path));

/** Type-checks `source` after importing the namespaces `Current` and `Released`. Returns the lines that have errors. */
function findTypeErrors(source) {
  using directory = mkdtempDisposableSync(join(tmpdir(), "coherence-types-"));
  const program = `
    import * as Current from ${formatImportPath("lib/index.js")};
    import type * as Released from ${formatImportPath(RELEASED_TYPES_PATH)};
    import type { Assert, Includes } from ${formatImportPath("tests/support/typeInclusion.d.ts")};
    ${source}`;
  writeFileSync(join(directory.path, "check.mts"), program);
  const { status, stdout } = spawnSync(
    resolveProjectPath("node_modules/.bin/tsc"),
    ["--noEmit", "--strict", "--module", "nodenext", "--target", "esnext", "check.mts"],
    { cwd: directory.path, encoding: "utf8" },
  );
  const lines = program.split("\n");
  const errors = stdout.replace(/^check\.mts\((\d+),\d+\)/gm, (_, lineNumber) => lines[lineNumber - 1].trim());
  return status === 0 ? "" : errors || `tsc exited with status ${status}`;
}

test("every released type is exported with its fields and variants", () => {
  const names = readProjectFile(RELEASED_TYPES_PATH).match(/(?<=^export (interface|type) )\w+/gm);
  const checks = names.map((name) => `type ${name}Check = Assert<Includes<Current.${name}, Released.${name}>>;`);
  assert.equal(findTypeErrors(checks.join("\n")), "");
});

test("functions and run methods accept and return the released types", () => {
  const usage = `
    declare const settings: Released.Given, options: Released.RunOptions, data: Released.Data;
    const run: Current.Run = await Current.createRun("shift", settings, options);
    const copy: Current.Run = await Current.loadRun(await run.save(), { backend: "cpu" });
    const crash: Error = new Current.Crash("reason");
    const rows: number[][] = await run.predict((await run.sample(1)).inputs);
    const pixels: Float32Array = await run.predict(data);
    const file: Uint8Array = await run.export("features.csv");
    const checkpoint: { step: number; saved: Uint8Array } = await run.checkpoint();
    await run.train({ steps: 1, signal: AbortSignal.abort(), onProgress: ({ score }) => score, onSnapshot: ({ step }) => step });
    await run.setTest({ shift: -1 });
    run.setPace(null);
    run.dispose();

    type Result<F extends (...args: never[]) => unknown> = Awaited<ReturnType<F>>;
    type Checks = [
      Assert<Includes<Result<typeof Current.experiments>, Released.ExperimentInfo[]>>,
      Assert<Includes<Result<typeof Current.resolveSettings>, Released.Setup>>,
      Assert<Includes<Result<typeof run.train>, Released.Metrics>>,
      Assert<Includes<Result<typeof run.metrics>, Released.Metrics>>,
      Assert<Includes<Result<typeof run.history>, Released.Metrics[]>>,
      Assert<Includes<Result<typeof run.setup>, Released.RunSetup>>,
      Assert<Includes<Result<typeof run.sample>, Released.Sample>>,
      Assert<Includes<Result<typeof run.snapshot>, Released.Snapshot>>,
    ];`;
  assert.equal(findTypeErrors(usage), "");
});

test("the check allows additions, and rejects a missing field or variant, a changed field and any", () => {
  const checks = `
    type Rejects<T extends false> = T;
    type Checks = [
      Assert<Includes<{ a: ("x" | "y")[]; b: number }, { a: "x"[] }>>,
      Rejects<Includes<{ a: number }, { a: number; b?: string }>>,
      Rejects<Includes<{ a: number }, { a: string }>>,
      Rejects<Includes<{ a: any }, { a: string }>>,
      Rejects<Includes<{ [name: string]: number }, Released.Metrics>>,
      Rejects<Includes<Exclude<Released.View, { kind: "film" }>, Released.View>>,
      Rejects<Includes<Omit<Released.Panel, "view"> & { view: Released.Plot }, Released.Panel>>,
    ];`;
  assert.equal(findTypeErrors(checks), "");
});
