// Each run's worker thread in Node. Every test is a program in a process of its own, which must exit by itself.
import "../support/requireFreshBuild.js";
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { PROJECT_ROOT } from "../../scripts/shell.ts";

const PRELOAD_PATH = "./tests/support/trapPreload.js";

/** Runs the module `source` with the library's functions in scope, and returns what it prints. */
function runProgram(source, nodeFlags = []) {
  const program = `import { Crash, createRun, loadRun } from "coherence-playground";
    const createFastRun = () => createRun("stereogram", { cases: 200, steps: 100 });
    ${source}`;
  const args = [...nodeFlags, "--input-type=module", "--eval", program];
  return execFileSync(process.execPath, args, { cwd: PROJECT_ROOT, encoding: "utf8", timeout: 120_000 }).trim();
}

for (const location of ["import", "microtask"]) {
  test(`a trap in a wasm ${location} rejects that run's calls, and harms no other run`, () => {
    const source = `import assert from "node:assert/strict";
      import { createTrappableRun } from "${PRELOAD_PATH}";
      const { run, armTrap } = await createTrappableRun(createFastRun);
      const otherRun = await createFastRun();
      await otherRun.train({ steps: 50 });

      const isCrash = (error) => error instanceof Crash && /unreachable/.test(error.message);
      await assert.rejects(run.train({ onProgress: () => armTrap("${location}") }), isCrash);
      await assert.rejects(run.save(), isCrash);

      const copy = await loadRun(await otherRun.save());
      assert.deepEqual(await copy.train(), await otherRun.train());
      console.log((await otherRun.metrics()).step);`;
    assert.equal(runProgram(source, ["--import", PRELOAD_PATH]), "100");
  });
}

test("the process waits for a pending call, but not for an idle run", () => {
  const source = `createFastRun().then((run) => run.train()).then(({ step }) => console.log(step));`;
  assert.equal(runProgram(source), "100");
});

test("garbage collection ends the thread of an idle run, but not of one with a pending call", () => {
  const source = `import { once } from "node:events";
    const exits = [];
    process.on("worker", (worker) => exits.push(once(worker, "exit")));
    const timer = setInterval(gc, 10);
    const { inputs } = await createFastRun().then((run) => run.sample(20000));
    await Promise.all(exits);
    clearInterval(timer);
    console.log(inputs.length, exits.length);`;
  assert.equal(runProgram(source, ["--expose-gc"]), "20000 1");
});
