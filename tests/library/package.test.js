// The packed package, installed in an empty directory with no Rust on PATH.
import "../support/requireFreshBuild.js";
import assert from "node:assert/strict";
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { after, before, test } from "node:test";
import { createRun, experiments } from "coherence-playground";
import * as vite from "vite";
import { formatParametersPage } from "../../scripts/docs/parameters.ts";
import { PROJECT_ROOT } from "../../scripts/shell.ts";
import { parseCsv } from "../support/csv.js";
import { readProjectFile } from "../support/files.js";
import { APP_SOURCE, testViteApp } from "../support/viteApp.js";

const directory = mkdtempSync(join(tmpdir(), "playground-"));
const commandPath = join(directory, "node_modules", ".bin", "coherence-playground");
const spawnOptions = { cwd: directory, encoding: "utf8", env: { PATH: dirname(process.execPath) } };
const runCommand = (...args) => spawnSync(commandPath, args, spawnOptions);
const writeText = (name, text) => writeFileSync(join(directory, name), text);

before(() => {
  const packArguments = ["pack", "--ignore-scripts", "--silent", "--pack-destination", directory];
  const tarball = execFileSync("npm", packArguments, { cwd: PROJECT_ROOT, encoding: "utf8" });
  writeText("package.json", '{ "type": "module" }');
  execFileSync("npm", ["install", "--offline", "--no-audit", "--no-fund", `./${tarball.trim()}`], { cwd: directory });
});
after(() => rmSync(directory, { recursive: true }));

test("it serves the site on the loopback address", async (context) => {
  const server = spawn(commandPath, ["--port", "0"], spawnOptions);
  context.after(() => server.kill());
  const [url] = /http:\/\/127\.0\.0\.1:\d+\//.exec(await once(server.stdout, "data"));
  assert.match(await (await fetch(url)).text(), /<title>Coherence Playground/);
});

test("export writes the site and overwrites its own output, but not another site", () => {
  for (const _ of [1, 2]) assert.equal(runCommand("export", "site/nested").status, 0);
  assert.equal(readFileSync(join(directory, "site/nested/index.html"), "utf8"), readProjectFile("dist/index.html"));
  mkdirSync(join(directory, "blog"));
  writeText("blog/index.html", "mine");
  assert.match(runCommand("export", "blog").stderr, /another site's index.html/);
  assert.equal(readFileSync(join(directory, "blog/index.html"), "utf8"), "mine");
});

test("run trains every combination of values and seeds, and writes rows for failures", async () => {
  const { status, stdout, stderr } = runCommand(
    "run",
    "stereogram",
    "steps=20",
    "cases=50",
    "gap=-2,99",
    "--seeds",
    "3-4",
  );
  const rows = parseCsv(stdout);
  assert.deepEqual(
    rows.map(({ gap, seed }) => `${gap} ${seed}`),
    ["-2 3", "-2 4", "99 3", "99 4"],
  );
  const run = await createRun("stereogram", { steps: 20, cases: 50, gap: -2, seed: 4 });
  assert.deepEqual([Number(rows[1].score), rows[1].error], [(await run.train()).score, ""]);
  assert.match(rows[3].error, /"gap" must be an integer/);
  assert.match(stderr, /4 of 4 runs, 2 failed/);
  assert.equal(status, 1);
});

test("run reproduces links and result lines, with the user's data", () => {
  const line =
    "Coherence Playground 0.1.0 | https://example.org/p/?embed#/sinusoids?seed=7 | step 12 | CPU | score 0.5";
  writeText("links.txt", `\ufeff${line}\r\n\r\n=nonsense\r\n`);
  runCommand("run", "#/shift?steps=10&warmUp=0", "--links", "links.txt", "--out", "results.csv");
  const rows = parseCsv(readFileSync(join(directory, "results.csv"), "utf8"));
  assert.deepEqual(
    rows.map((row) => [row.experiment, row.step]),
    [
      ["shift", "10"],
      ["sinusoids", "12"],
      ["'=nonsense", ""],
    ],
  );

  writeText("two.txt", readProjectFile("data/pictionary.txt").split("\n\n").slice(0, 2).join("\n"));
  const result = runCommand("run", "pictionary", "sequences=100", "labelledFrames=2", "--data", "drawings=two.txt");
  assert.equal(parseCsv(result.stdout)[0].labelsUsed, "2");
});

test("an invalid argument is reported before any training", () => {
  for (const [args, message] of [
    [["run", "depth"], /no experiment "depth"/],
    [["run", "shift", "colour=red"], /no parameter "colour"/],
    [["run", "shift", "--seeds", "5-1"], /--seeds takes/],
    [["run", "shift", "--seeds", "1-999999999"], /the limit is/],
    [["host"], /no command "host"/],
  ]) {
    const { status, stderr } = runCommand(...args);
    assert.match(stderr, message);
    assert.equal(status, 2);
  }
});

test("the library is typed, and finds its wasm and data in Node and in a Vite app", async (context) => {
  writeText("app.ts", `${APP_SOURCE}\n// @ts-expect-error\nrun.train({ steps: "many" });`);
  execFileSync(
    join(PROJECT_ROOT, "node_modules/.bin/tsc"),
    ["--noEmit", "--strict", "--module", "nodenext", "--target", "esnext", "app.ts"],
    { cwd: directory, stdio: "inherit" },
  );
  writeText("app.js", APP_SOURCE);
  const nodeScore = Number(execFileSync(process.execPath, ["app.js"], spawnOptions));

  writeText("index.html", '<script type="module" src="./app.js"></script>');
  await testViteApp(context, vite, directory, nodeScore);
});

test("the reference page is up to date; if not, run npm run reference", async () => {
  assert.equal(readProjectFile("docs/parameters.md"), formatParametersPage(await experiments()));
});
