// Runs the model API's examples in README.md and docs/, unchanged. The Rust ones are doctests.
import "../support/requireFreshBuild.js";
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { fitModel } from "coherence-playground";
import { PROJECT_ROOT } from "../../scripts/shell.ts";
import { parseCsv } from "../support/csv.js";
import { readProjectFile, resolveProjectPath } from "../support/files.js";
import { runPython } from "../support/python.js";
import { formatTable } from "../support/tables.js";
import { generateViews, QUICK_CONFIG } from "../support/views.js";

const directory = mkdtempSync(join(tmpdir(), "coherence-"));
after(() => rmSync(directory, { recursive: true }));

/** Returns the code blocks of `language` that match `pattern` in the Markdown file `path`. There must be one. */
function readCodeBlocks(path, language, pattern) {
  const matches = readProjectFile(path).matchAll(new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, "gms"));
  const blocks = Array.from(matches, ([, code]) => code).filter((code) => pattern.test(code));
  assert.notEqual(blocks.length, 0, `${path} has no ${language} block that matches ${pattern}`);
  return blocks;
}

for (const path of ["README.md", "docs/model-api.md", "docs/series.md"]) {
  test(`each JavaScript example in ${path} prints what its comments say`, () => {
    for (const code of readCodeBlocks(path, "js", /fitModel/)) {
      const options = { cwd: PROJECT_ROOT, encoding: "utf8", stdio: "pipe" };
      const stdout = execFileSync(process.execPath, ["--input-type=module", "--eval", code], options);
      const expectedLines = Array.from(code.matchAll(/^console\.log.*; \/\/ (.*)$/gm), ([, line]) => line);
      assert.deepEqual(stdout.trimEnd().split("\n"), expectedLines);
    }
  });
}

test("the command-line example in README.md fits one table and encodes another", () => {
  const [a, b] = generateViews(1, 300);
  const rows = a.map((row, index) => [...row, ...b[index]]);
  writeFileSync(join(directory, "recording.csv"), formatTable("n0,n1,n2,x,y", rows));
  writeFileSync(join(directory, "later.csv"), formatTable("n0,n1,n2", a.slice(0, 7)));
  const [code] = readCodeBlocks("README.md", "sh", /coherence-playground fit/);
  const script = code.replaceAll("npx coherence-playground", '"$0" "$1"');
  execFileSync("sh", ["-ec", script, process.execPath, resolveProjectPath("lib/command.js")], {
    cwd: directory,
    stdio: "pipe",
  });
  const [fitted, encoded] = ["model/embeddings.csv", "embeddings.csv"].map((name) =>
    parseCsv(readFileSync(join(directory, name))).map(({ A1 }) => A1),
  );
  assert.deepEqual(encoded, fitted.slice(0, 7));
});

const LAYER_TYPES = ["batchNorm", "tanh", "standardise", "sigmoid"];

for (const layers of [
  [16, 8],
  [{ type: "dense", size: 8 }, ...LAYER_TYPES.map((type) => ({ type }))],
]) {
  test(`the Python code reproduces encodeBatch with the layers ${JSON.stringify(layers)}`, async () => {
    const views = generateViews(2, 200);
    using model = await fitModel({ views }, { ...QUICK_CONFIG, layers });
    writeFileSync(join(directory, "model.safetensors"), await model.saveBytes());
    const [code] = readCodeBlocks("docs/model-api.md", "python", /encode_batch/);
    const script = `${code}\nimport sys\nprint([encode_batch(x, i).tolist() for i, x in enumerate(json.load(sys.stdin))])`;
    // The last row is clipped.
    const inputs = views.map((rows) => [...rows, rows[0].map(() => 1e9)]);
    for (const [view, rows] of runPython(script, directory, inputs).entries()) {
      const { data } = await model.encodeBatch(inputs[view], { view });
      const errors = rows.flat().map((value, index) => Math.abs(value - data[index]));
      assert.ok(errors.length === data.length && Math.max(...errors) < 1e-4, `the error is ${Math.max(...errors)}`);
    }
  });
}
