// Runs the Python code block in docs/library.md unchanged.
import "../support/requireFreshBuild.js";
import assert from "node:assert/strict";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { createRun } from "coherence-playground";
import { readProjectFile } from "../support/files.js";
import { runPython } from "../support/python.js";

const [, documentedCode] = readProjectFile("docs/library.md").match(/```python\n(.*?)```/s);
const directory = mkdtempSync(join(tmpdir(), "coherence-"));
after(() => rmSync(directory, { recursive: true }));

function computeSoftmax(row) {
  const exponentials = row.map((value) => Math.exp(value - Math.max(...row)));
  return exponentials.map((exponential) => exponential / exponentials.reduce((a, b) => a + b));
}

for (const [id, settings, postprocess = (row) => row] of [
  ["stereogram", {}],
  ["stereogram", { layers: 2, activation: "sigmoid", tied: false }],
  ["stereogram", { layers: 0 }],
  ["features", { activation: "tanh" }],
  ["shift", { activation: "relu" }, computeSoftmax],
]) {
  test(`Python gives the outputs of ${id} with ${JSON.stringify(settings)}`, async () => {
    const run = await createRun(id, { cases: 200, ...settings });
    await run.train({ steps: 40 });
    const { inputs } = await run.sample(20);
    writeFileSync(join(directory, "run.safetensors"), await run.save());
    const script = `${documentedCode}\nimport sys\nprint(json.dumps(compute_outputs(json.load(sys.stdin)).tolist()))`;
    const actual = runPython(script, directory, inputs).flatMap(postprocess);
    const expected = (await run.predict(inputs)).flat();
    assert.equal(actual.length, expected.length);
    assert.ok(new Set(expected).size >= 20);
    for (const [index, value] of expected.entries()) {
      assert.ok(Math.abs(value - actual[index]) < 1e-4, `expected ${value}, got ${actual[index]}`);
    }
    run.dispose();
  });
}
