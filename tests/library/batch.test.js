// The files that `coherence-playground run` reads and writes.
import "../support/requireFreshBuild.js";
import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterEach, beforeEach, test } from "node:test";
import { createRun } from "coherence-playground";
import { parseCsv } from "../support/csv.js";
import { resolveProjectPath } from "../support/files.js";

const COMMAND_PATH = resolveProjectPath("lib/command.js");
const FAST_JOB = ["stereogram", "cases=50", "steps=10"];

let directory;
beforeEach(() => {
  directory = mkdtempSync(join(tmpdir(), "coherence-batch-"));
});
afterEach(() => rmSync(directory, { recursive: true }));

const readText = (name) => readFileSync(join(directory, name), "utf8");
const writeText = (name, text) => writeFileSync(join(directory, name), text);
const runCommand = (...args) =>
  spawnSync(process.execPath, [COMMAND_PATH, ...args], { cwd: directory, encoding: "utf8" });

function assertUsageError(args, message) {
  const { status, stdout, stderr } = runCommand(...args);
  assert.match(stderr, message);
  assert.deepEqual([status, stdout], [2, ""]);
}

/** Returns a table of two columns, in which `pulse` is a function of `height` that depends on `frequency`. */
function createTable(frequency) {
  const heights = Array.from({ length: 200 }, (_, rowIndex) => (rowIndex * Math.SQRT2) % 1);
  return ["height,pulse", ...heights.map((height) => `${height},${Math.sin(frequency * height)}`)].join("\n");
}

const formatResultLine = (link, ...suffixes) =>
  ["Coherence Playground 0.2.0", `https://example.org/${link}`, "step 5", "CPU", "score 0.5", ...suffixes].join(" | ");

/** Starts a sweep that is too long to finish, sends it `signal` after three runs, and returns its standard output. */
async function interruptSweep(signal, ...flags) {
  const args = [COMMAND_PATH, "run", ...FAST_JOB, "--seeds", "1-2000", "--jobs", "1", ...flags];
  const child = spawn(process.execPath, args, { cwd: directory });
  const [stdoutChunks, closing] = [child.stdout.toArray(), once(child, "close")];
  let progress = "";
  child.stderr.on("data", (chunk) => {
    progress += chunk;
    if (progress.includes("3 of 2000") && !child.killed) child.kill(signal);
  });
  await closing;
  return (await stdoutChunks).join("");
}

test("columns without a table give an error and no score", () => {
  const { status, stdout, stderr } = runCommand("run", "senses", "viewA=height", "viewB=pulse");
  const [{ score, error }] = parseCsv(stdout);
  assert.deepEqual([status, score], [1, ""]);
  for (const text of [error, stderr]) assert.match(text, /Load your table/);
});

test("each result line gets the file that it names, and no other", async () => {
  const tables = { "survey.csv": createTable(1), "a | b.csv": createTable(9) };
  for (const [name, table] of Object.entries(tables)) writeText(name, table);
  const lines = [
    formatResultLine("#/senses", 'with the file "survey.csv"'),
    formatResultLine("#/senses", 'with the file "a | b.csv"'),
    formatResultLine("#/senses?cases=100"),
    formatResultLine("#/senses", 'with the file "absent.csv"'),
    formatResultLine("#/senses", "with the file “survey.csv”"),
    formatResultLine("#/photos", 'with the file "left.png"', 'with the file "right.png"'),
  ];
  writeText("lines.txt", lines.join("\n"));
  const dataFlags = ["--data", "table=./survey.csv", "--data", "table=a | b.csv"];
  const { status, stdout } = runCommand("run", "--links", "lines.txt", ...dataFlags);
  const rows = parseCsv(stdout);

  const computeScore = async (values, data) =>
    String((await (await createRun("senses", values, { data })).train({ steps: 5 })).score);
  assert.deepEqual(
    rows.slice(0, 3).map(({ score, dataFile }) => [score, dataFile]),
    [
      [await computeScore({}, { table: tables["survey.csv"] }), "./survey.csv"],
      [await computeScore({}, { table: tables["a | b.csv"] }), "a | b.csv"],
      [await computeScore({ cases: 100 }, {}), ""],
    ],
  );
  assert.deepEqual([status, ...rows.slice(3).map(({ score }) => score)], [1, "", "", ""]);
  assert.match(rows[3].error, /the file "absent.csv", which is missing. Give it with --data table=FILE/);
});

test("an argument that would be ignored is a usage error", () => {
  writeText("a.csv", createTable(1));
  writeText("b.csv", createTable(2));
  assertUsageError(["run", "shift", "--data", "table=a.csv"], /No run uses --data table=a.csv/);
  assertUsageError(["run", formatResultLine("#/senses"), "--data", "table=a.csv"], /No run uses/);
  assertUsageError(["run", "senses", "--data", "table=a.csv", "--data", "table=b.csv"], /several files/);
  assertUsageError(["run", "shift", "--seeds", "1", "--seeds=2"], /--seeds is given more than once/);
  assertUsageError(["run", "shift", "seed=1", "--seeds", "2"], /not both/);
  assertUsageError(["--port", "0", "--port", "0"], /--port is given more than once/);
});

test("--out replaces a file only with --force, and never an input", () => {
  const table = createTable(1);
  writeText("survey.csv", table);
  symlinkSync("survey.csv", join(directory, "alias.csv"));
  writeText("links.txt", "#/shift");
  writeText("results.csv", "earlier");
  assertUsageError(["run", "shift", "shifts=99", "--out", "results.csv"], /already exists.*--force/);
  assertUsageError(["run", "senses", "--data", "table=survey.csv", "--out", "alias.csv", "--force"], /the input/);
  assertUsageError(["run", "--links", "links.txt", "--out", "links.txt", "--force"], /the input/);
  assert.deepEqual(["results.csv", "survey.csv", "links.txt"].map(readText), ["earlier", table, "#/shift"]);

  assert.equal(runCommand("run", ...FAST_JOB, "--out", "results.csv", "--force").status, 0);
  assert.equal(parseCsv(readText("results.csv"))[0].step, "10");
  assert.equal(readdirSync(directory).length, 4);
});

test("export overwrites no file outside an earlier export", () => {
  const name = readdirSync(resolveProjectPath("dist")).find((candidate) => candidate.endsWith(".js"));
  writeText(name, "mine");
  assertUsageError(["export", "."], /would overwrite/);
  assert.deepEqual([readText(name), readdirSync(directory)], ["mine", [name]]);
});

test("a killed sweep keeps the rows of its finished runs, in a file or on standard output", async () => {
  await interruptSweep("SIGKILL", "--out", "results.csv");
  for (const csv of [readText("results.csv"), await interruptSweep("SIGKILL")]) {
    const rows = parseCsv(csv).slice(0, 3);
    assert.equal(rows.map(({ seed, step }) => `${seed}:${step}`).join(), "1:10,2:10,3:10");
  }
});

test("after SIGINT, every run has a row", async () => {
  const rows = parseCsv(await interruptSweep("SIGINT"));
  assert.deepEqual([rows.length, rows[2].step, rows[1999].error], [2000, "10", "Stopped before it finished."]);
});

test("rows are in the order given, with warnings and every metric", () => {
  const links = ["#/stereogram?cases=10&steps=300", "#/automaton", "#/automaton?machine=twoLevel&ticks=1000"];
  runCommand("run", ...links, "--jobs", "1", "--out", "results.csv");
  const fileRows = parseCsv(readText("results.csv"));
  assert.deepEqual(
    fileRows.map(({ source }) => source),
    links,
  );
  assert.match(fileRows[0].warning, /overfit/i);

  const streamRows = parseCsv(runCommand("run", ...links, "--jobs", "1").stdout);
  assert.notEqual(streamRows[2].otherMetrics, "");
  for (const [rowIndex, { otherMetrics, ...row }] of streamRows.entries()) {
    const fields = { ...row, ...JSON.parse(otherMetrics || "{}") };
    for (const [name, value] of Object.entries(fileRows[rowIndex])) assert.equal(String(fields[name] ?? ""), value);
  }
});

test("a parameter called source keeps its column", () => {
  const [{ source, sourceLine }] = parseCsv(runCommand("run", "#/senses?source=signals&cases=100&steps=10").stdout);
  assert.deepEqual([source, sourceLine], ["signals", "#/senses?source=signals&cases=100&steps=10"]);
});
