// The command's flags, CSV columns and exit codes. package.test.js covers the rest, on the installed package.
import "../support/requireFreshBuild.js";
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { test } from "node:test";
import { parseCsv } from "../support/csv.js";
import { readProjectFile, resolveProjectPath } from "../support/files.js";

const { bin, version } = JSON.parse(readProjectFile("package.json"));

const runCommand = (...args) =>
  spawnSync(process.execPath, [resolveProjectPath(bin["coherence-playground"]), ...args], { encoding: "utf8" });

test("--version prints the version", () => {
  const { status, stdout } = runCommand("--version");
  assert.deepEqual([status, stdout], [0, `${version}\n`]);
});

test("--help and -h list every command and flag", () => {
  for (const flag of ["--help", "-h"]) {
    const { status, stdout } = runCommand(flag);
    assert.equal(status, 0);
    for (const name of ["export", "run", "--port", "--seeds", "--links", "--data", "--out", "--force", "--jobs"]) {
      assert.ok(stdout.includes(` ${name} `) || stdout.includes(`[${name} `), `${flag} omits ${name}`);
    }
  }
});

test("run writes the released CSV columns and exits with 0", () => {
  const { status, stdout } = runCommand("run", "stereogram", "steps=10", "cases=50", "--jobs", "1");
  const [header, row] = stdout.split("\r\n");
  assert.equal(status, 0);
  const columns = "experiment,seed,steps,cases,step,score,objective,error,link,version";
  assert.equal(header, `${columns},trainingObjective,trainingScore,source,dataFile,warning,otherMetrics`);
  assert.match(row, /^stereogram,1,10,50,10,[-\d.e]+,[-\d.e]+,,#\/stereogram\?cases=50&steps=10,/);
});

test("run does not split a formula at commas, and repeats it from its link", () => {
  const formula = "formula=noise = sum(var(a - b, 0))\nlog(noise / var(a + b))";
  const { stdout } = runCommand("run", "stereogram", "steps=10", "cases=50", formula, "--jobs", "1");
  const [link] = stdout.match(/#\/stereogram[^,]+/g);
  const [termValue] = stdout.match(/term\.noise\D+[\d.]+/g);
  assert.ok(runCommand("run", link, "--jobs", "1").stdout.includes(termValue));
});

test("run sweeps a formula's constant, and refuses one that the formula lacks", () => {
  const args = ["run", "stereogram", "steps=10", "cases=50", "formula=w = 1 # a, b\nfit = var(a + b)\nw * fit"];
  const rows = parseCsv(runCommand(...args, "formula.w=0.5,2", "--jobs", "1").stdout);
  assert.deepEqual(rows.map((row) => row["formula.w"]).sort(), ["0.5", "2"]);
  for (const row of rows) assert.ok(Math.abs(row.objective / row["term.fit"] + Number(row["formula.w"])) < 1e-5);
  const { status, stderr } = runCommand(...args, "formula.v=1,2");
  assert.equal(status, 2);
  assert.match(stderr, /"formula.v" must be a named constant of the formula \(w\)/);
});

test("an invalid flag exits with 2", () => {
  for (const args of [
    ["run", "shift", "--jobs", "0"],
    ["run", "shift", "--unknown"],
    ["--port", "65536"],
    ["export"],
  ]) {
    assert.equal(runCommand(...args).status, 2, args.join(" "));
  }
});
