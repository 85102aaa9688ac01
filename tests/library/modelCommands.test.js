// The commands `fit` and `encode`. NumPy writes their .npy inputs and reads their outputs.
import "../support/requireFreshBuild.js";
import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { loadModel } from "coherence-playground";
import { parseCsv } from "../support/csv.js";
import { resolveProjectPath } from "../support/files.js";
import { runPython } from "../support/python.js";
import { generateViews } from "../support/views.js";

const COMMAND_PATH = resolveProjectPath("lib/command.js");
const QUICK_FLAGS = ["--output-size", "2", "--layers", "16", "--steps", "50"];

const directory = mkdtempSync(join(tmpdir(), "coherence-"));
after(() => rmSync(directory, { recursive: true }));
const readOutput = (name) => readFileSync(join(directory, name));
const writeLines = (name, lines) => writeFileSync(join(directory, name), `${lines.join("\n")}\n`);
const runCommand = (...args) =>
  spawnSync(process.execPath, [COMMAND_PATH, ...args], { cwd: directory, encoding: "utf8" });

function runSuccessfully(...args) {
  const result = runCommand(...args);
  assert.equal(result.status, 0, result.stderr);
  return result;
}

/** Returns the cells `names` of each of `records`, as 32-bit floats. */
const readFloats = (records, names) =>
  Float32Array.from(records.flatMap((record) => names.map((name) => record[name])));

const [a, b] = generateViews(1, 200);
const tableLines = a.map((row, index) => [`=s${index}`, ...row, ...b[index]].join());
tableLines[4] = `gap,,1,1,${b[4]}`;
for (const index of [10, 11]) tableLines[index] = `code,-999,1,1,${b[index]}`;
writeLines("table.csv", ["Recording 4", "name,n0,n1,n2,x,y", ...tableLines]);
const fit = runSuccessfully(
  "fit",
  "table.csv",
  "--view-a",
  "n*",
  "--view-b",
  "x:y",
  "--cluster-count",
  "3",
  ...QUICK_FLAGS,
);
const model = await loadModel(readOutput("model/model.safetensors"));

test("fit names each view's columns, and reports held-out metrics beside the baseline", () => {
  assert.match(fit.stdout, /View A, 3 columns: n0 \[3 missing \(code -999\)\], n1, n2\n {2}View B, 2 columns: x, y\n/);
  assert.match(fit.stdout, /Not used, 1 column: name \[text\]\n3 rows left out/);
  assert.match(fit.stdout, /held-out.*\n.*\n {2}this model .*\n {2}linear CCA /);
  assert.deepEqual(JSON.parse(readOutput("model/metrics.json")).baselines, model.metrics.baselines);
  assert.equal(fit.stderr, "");
});

test("fit writes every row's embeddings, with empty cells where a view has a missing value", async () => {
  const records = parseCsv(readOutput("model/embeddings.csv"));
  assert.equal(Object.keys(records[0]).join(), "row,line,name,clusterA,A1,A2,clusterB,B1,B2");
  assert.deepEqual([records[1].line, records[1].name, records[4].A1, records[10].clusterA], ["4", "'=s1", "", ""]);
  assert.deepEqual(readFloats(records, ["B1", "B2"]), (await model.encodeBatch(b, { view: 1 })).data);
  assert.deepEqual([...readFloats(records, ["clusterB"])], [...(await model.assignClusters(b, { view: 1 }))]);
});

test("encode matches columns by name in any order and format, and keeps the rows aligned", async () => {
  writeLines("second.csv", ["N2;A1;n0;n1", "0,5;u;1,5;-3", "", "1;v;-999;2", '2;"w;=1";0,25;1']);
  const { stdout, stderr } = runSuccessfully("encode", "model", "second.csv");
  const records = parseCsv(stdout);
  assert.deepEqual(
    records.map((record) => [record.line, record["A1 (yours)"], record.A1 !== ""]),
    [
      ["2", "u", true],
      ["3", "", false],
      ["4", "v", false],
      ["5", "w;'=1", true],
    ],
  );
  const expected = await model.encodeBatch([
    [1.5, -3, 0.5],
    [0.25, 1, 2],
  ]);
  assert.deepEqual(readFloats([records[0], records[3]], ["A1", "A2"]), expected.data);
  assert.match(stderr, /View A has no embedding for 1 row/);
});

test("one .npy file, or one for each view, gives the same model and .npy embeddings", async () => {
  const script = `import json, sys, numpy as np
a, b = map(np.array, json.load(sys.stdin))
np.save("a.npy", np.asfortranarray(a.astype(">f8")))
np.save("b.npy", b.astype("<f4"))
np.save("both.npy", np.hstack([b, a]))`;
  runPython(script, directory, [a, b]);
  const flags = [...QUICK_FLAGS, "--formula", "-mean(a * b) + mean(a * a) + mean(b * b)"];
  runSuccessfully("fit", "a.npy", "b.npy", "--out", "pair", ...flags);
  runSuccessfully("fit", "both.npy", "--view-a", "2:4", "--out", "nested/single", ...flags);
  runSuccessfully("encode", "nested/single/model.safetensors", "b.npy", "--out", "again.npy");
  for (const name of ["nested/single/embeddings-b.npy", "again.npy"]) {
    assert.deepEqual(readOutput(name), readOutput("pair/embeddings-b.npy"));
  }
  const rows = runPython('import numpy as np; print(np.load("pair/embeddings-a.npy").tolist())', directory);
  using pairModel = await loadModel(readOutput("pair/model.safetensors"));
  assert.deepEqual([rows.length, Float32Array.from(rows.flat())], [200, (await pairModel.encodeBatch(a)).data]);
});

test("every common dtype is read, in both byte orders and both memory orders", async () => {
  const { loadEngine } = await import("../../lib/engine.js");
  const { runOperation } = await loadEngine();
  const script = `import itertools, json, numpy as np
names = []
for kind, end, order in itertools.product("? i1 u1 i2 u2 i4 u4 i8 u8 f2 f4 f8".split(), "<>", "CF"):
    names.append(f"dtype{len(names)}.npy")
    np.save(names[-1], np.array([[0, 1, 1], [0, 0, 1]], dtype=end + kind, order=order))
np.save("complex.npy", np.zeros(3, complex))
np.savez("archive.npz", np.zeros(3))
print(json.dumps(names))`;
  for (const name of runPython(script, directory)) {
    const { data, shape } = await runOperation("readNpy", { bytes: readOutput(name) });
    assert.deepEqual(
      [[...data], shape],
      [
        [0, 1, 1, 0, 0, 1],
        [2, 3],
      ],
    );
  }
  const bytes = readOutput("dtype47.npy");
  for (const [invalidBytes, pattern] of [
    [readOutput("complex.npy"), /dtype is '<c16'/],
    [readOutput("archive.npz"), /\.npz archive/],
    [bytes.subarray(0, -1), /shape is \[2, 3\], but it has 47 bytes/],
    [bytes.subarray(0, 20), /not a valid \.npy file/],
    [Buffer.from("\x93NUMPY\x02\x00\xff\xff\xff\xff", "latin1"), /header is over the limit/],
  ]) {
    await assert.rejects(runOperation("readNpy", { bytes: invalidBytes }), pattern);
  }
});

test("an invalid argument exits with 2, and writes or changes nothing", () => {
  symlinkSync("table.csv", join(directory, "link.csv"));
  writeLines("short.csv", ["x,z", "1.5,2", "0.1,7", "3,-1"]);
  const readState = () => [
    readdirSync(directory, { recursive: true }),
    readOutput("table.csv"),
    readOutput("model/model.safetensors"),
  ];
  const expectedState = readState();
  for (const [args, pattern] of [
    ["fit table.csv", /already exists/],
    ["fit table.csv --out table.csv", /not a directory/],
    ["fit table.csv --force --view-a q*", /"--view-a" names "q\*", which the table does not have/],
    ["fit table.csv --force --view-a n0:x --view-b x", /"x" is in both/],
    ["fit table.csv --out new --output-size two", /outputSize/],
    ["fit table.csv short.csv --out new", /table.csv has 200 rows and short.csv has 3 rows/],
    ["encode model short.csv", /view B needs the absent columns "y"/],
    ["encode model table.csv --out link.csv --force", /would overwrite the input/],
    ["encode table.csv table.csv", /^table.csv: .*model/],
  ]) {
    const { status, stderr } = runCommand(...args.split(" "));
    assert.match(stderr, pattern);
    assert.equal(status, 2, args);
  }
  assert.deepEqual(readState(), expectedState);
});

test("an interrupted fit exits with 1 and writes nothing", async () => {
  const args = [COMMAND_PATH, "fit", "table.csv", "--steps", "1000000", "--out", "interrupted"];
  const child = spawn(process.execPath, args, { cwd: directory });
  await once(child.stdout, "data");
  child.kill("SIGINT");
  assert.deepEqual(await once(child, "exit"), [1, null]);
  assert.ok(!existsSync(join(directory, "interrupted")));
});
