// Dirty tables in `senses`: scores, warnings, the preview, exported features and saved runs.
import "../support/requireFreshBuild.js";
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdtempDisposableSync, readFileSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, test } from "node:test";
import { createRun, decodeText, loadRun, previewTable } from "coherence-playground";
import { parseCsv } from "../support/csv.js";
import { readFixture, resolveProjectPath } from "../support/files.js";
import { formatTable, generateRandomWalks, generateRows, sampleRelatedPair } from "../support/tables.js";
import { assertInRange } from "./claims/assertions.js";

const FAST_SETTINGS = { steps: 200, units: 8 };

/** Trains a run on `table`, and returns the result of `query`, which is the last snapshot by default. */
async function trainOnTable(table, values = {}, query = (run) => run.snapshot()) {
  const run = await createRun("senses", { ...FAST_SETTINGS, ...values }, { data: { table } });
  try {
    await run.train();
    return await query(run);
  } finally {
    run.dispose();
  }
}

const exportText = async (run) => String(Buffer.from(await run.export("features.csv")));
const exportRecords = async (run) => parseCsv(decodeText(await run.export("features.csv")).replaceAll("\n", "\r\n"));

function computeCorrelation(records, firstName, secondName) {
  const [first, second] = [firstName, secondName].map((name) => {
    const values = records.map((record) => Number(record[name]));
    const centred = values.map((value) => value - values.reduce((sum, x) => sum + x) / values.length);
    return centred.map((value) => value / Math.hypot(...centred));
  });
  return first.reduce((sum, value, index) => sum + value * second[index], 0);
}

describe("extreme values", () => {
  test("a repeated code is read as missing, is reported, and can be overruled", async () => {
    const rows = generateRows(1, 1000, (sample, index) => (index % 50 === 0 ? [-999, -999] : [sample(), sample()]));
    const table = formatTable("a,b", rows);
    const { metrics, notice } = await trainOnTable(table);
    assertInRange(metrics.score, 0, 0.2);
    assert.equal(metrics.rowsLeftOut, 20);
    assert.match(notice, /Read as missing values: -999/);
    assert.equal((await trainOnTable(table, { missing: "none" })).metrics.rowsLeftOut, 0);
    assert.doesNotMatch((await trainOnTable(table, { missing: [-999] })).notice ?? "", /missing/);
  });

  test("one mistyped cell does not change the score, whether its row is held out or not", async () => {
    const rows = generateRows(2, 400, sampleRelatedPair);
    // One of four consecutive blocks is held out.
    for (const rowIndex of [10, 30, 50, 70]) {
      const { metrics, terms } = await trainOnTable(formatTable("a,b", rows.with(rowIndex, [9999, rows[rowIndex][1]])));
      assertInRange(metrics.score, 0.93, 0.98);
      assertInRange(terms.linearCca, 0.93, 0.98);
    }
  });

  test("predict and sample keep the precision of large, close values", async () => {
    const rows = generateRows(3, 200, sampleRelatedPair).map(([a, b]) => [1.7e9 + 10 * a, b]);
    await trainOnTable(formatTable("a,b", rows), {}, async (run) => {
      const outputs = (await run.predict([[1.7e9 - 10], [1.7e9], [1.7e9 + 10]])).flat();
      assert.ok((outputs[0] - outputs[1]) * (outputs[1] - outputs[2]) > 0.01, String(outputs));
      assert.ok(new Set((await run.sample(20)).inputs.flat()).size > 10);
    });
  });
});

describe("row order", () => {
  const sampleClassRow = (sample, index) => {
    const label = Math.floor(index / 30);
    const mean = 3 * Math.sin(5 * label);
    return [mean + 0.3 * sample(), mean + 0.3 * sample(), `class ${label}`];
  };
  const generators = {
    "a column": (seed) =>
      formatTable(
        "a,b",
        generateRows(seed, 300, sampleRelatedPair).sort(([x], [y]) => x - y),
      ),
    class: (seed) => formatTable("a,b,label", generateRows(seed, 300, sampleClassRow)),
    "an unrecorded class": (seed) =>
      formatTable(
        "a,b",
        generateRows(seed, 300, sampleClassRow).map((row) => row.slice(0, 2)),
      ),
  };
  for (const [key, generateTable] of Object.entries(generators)) {
    test(`related rows sorted by ${key} score well without a warning`, async () => {
      for (let seed = 1; seed <= 3; seed++) {
        const { metrics, notice } = await trainOnTable(generateTable(seed), { seed });
        assertInRange(metrics.score, 0.9, 1);
        assert.equal(notice, undefined);
      }
    });
  }

  test("independent random walks get a warning", async () => {
    let warningCount = 0;
    for (let seed = 1; seed <= 20; seed++) {
      if ((await trainOnTable(formatTable("a,b", generateRandomWalks(seed, 300)), { seed })).notice) warningCount++;
    }
    assertInRange(warningCount, 18, 20);
  });
});

describe("features", () => {
  test("several features are ordered and uncorrelated, and predict gives the same", async () => {
    const rows = generateRows(4, 600, (sample) => {
      const latents = [sample(), sample(), sample()];
      return [...latents, ...[2, 0.1, 0.7].map((noise, index) => latents[index] + noise * sample())];
    });
    await trainOnTable(formatTable("a1,a2,a3,b1,b2,b3", rows), { outputs: 3, steps: 600 }, async (run) => {
      const records = await exportRecords(run);
      // A later feature may be a nonlinear function of the least noisy column, so only the first has a known value.
      const correlations = [1, 2, 3].map((number) => computeCorrelation(records, `A${number}`, `B${number}`));
      assertInRange(correlations[0], 0.98, 1);
      assert.deepEqual(
        correlations,
        correlations.toSorted((a, b) => b - a),
      );
      for (const pair of ["A1 A2", "A1 A3", "A2 A3", "B1 B2"]) {
        assertInRange(computeCorrelation(records, ...pair.split(" ")), -0.1, 0.1);
      }
      const [prediction] = await run.predict([rows[0].slice(0, 3)]);
      for (const [index, value] of prediction.entries())
        assertInRange(value - records[0][`A${index + 1}`], -0.01, 0.01);
    });
  });

  test("linear CCA averages only the pairs that the columns allow", async () => {
    const table = formatTable("a,b", generateRows(5, 400, sampleRelatedPair));
    assertInRange((await trainOnTable(table, { outputs: 3 })).terms.linearCca, 0.93, 0.98);
  });

  test("features.csv has a line for each row of the file, and every unused column", async () => {
    const rows = generateRows(6, 100, (sample, index) => [`S${index}`, ...sampleRelatedPair(sample), index % 7]);
    rows.splice(10, 3, ["", "", "", ""], [], ["S033", "absent", "absent", "absent"]);
    rows[20][0] = "Zoë;=1+1";
    const table = formatTable("Title\nname,a,b,group", rows);
    await trainOnTable(table, { viewA: "a", viewB: "b" }, async (run) => {
      const records = await exportRecords(run);
      assert.deepEqual(
        records.map(({ row, line, name, group }) => [row, line, name.replace("'", ""), group]),
        rows.map((cells, index) => [index + 1, index + 3, cells[0] ?? "", cells[3] ?? ""].map(String)),
      );
      assert.deepEqual(
        records.slice(9, 14).map(({ A1 }) => A1 !== ""),
        [true, false, false, false, true],
      );
      assert.match(await exportText(run), /^\ufeffrow,line,name,group,split,A1,B1\n.*Zoë;'=1\+1/s);
    });
  });
});

describe("saved runs", () => {
  const rows = generateRows(7, 120, sampleRelatedPair).map(([a, b], index) => [
    `person${index}@example.org`,
    index % 40 === 5 ? -999 : Number(a.toFixed(3)).toString(),
    `secret${Math.floor(index / 40)}`,
    index === 3 ? "secret remark" : b + 5 * Math.floor(index / 40),
  ]);
  const table = formatTable('A secret title\n\nemail,"a, left",secret group,b', rows);
  for (const [name, text] of Object.entries({
    "a header": table,
    "no header": formatTable("", rows),
    semicolons: table.replaceAll(",", ";").replaceAll(/(\d)\.(\d)/g, "$1,$2"),
  })) {
    test(`a table with ${name} is saved without its unused cells, and continues to the same bits`, () =>
      trainOnTable(text, { steps: 20 }, async (run) => {
        const saved = await run.save();
        assert.doesNotMatch(String(Buffer.from(saved)), /secret|example\.org/);
        const [copy, restored] = [await loadRun(saved), await loadRun((await run.checkpoint()).saved)];
        assert.equal(await exportText(restored), await exportText(run));
        assert.deepEqual(await copy.train({ steps: 10 }), await run.train({ steps: 10 }));
        assert.deepEqual(await copy.save(), await run.save());
        for (const other of [copy, restored]) other.dispose();
      }));
  }

  for (const [fileName, expected] of Object.entries(readFixture("release/tables.json"))) {
    test(`${fileName} keeps its rows, metrics and predictions, also when it is saved again`, async () => {
      const migrated = await loadRun(readFileSync(resolveProjectPath(`tests/fixtures/saved/${fileName}`)));
      for (const run of [await loadRun(await migrated.save()), migrated]) {
        // Relaxed SIMD rounds differently on each processor.
        const assertClose = (actual, value) =>
          assertInRange((actual - value) / Math.max(1, Math.abs(value)), -1e-4, 1e-4);
        const metrics = await run.metrics();
        for (const key of ["score", "trainingScore", "objective", "rows", "rowsLeftOut"])
          assertClose(metrics[key], expected.metrics[key]);
        const predictions = (await run.predict(expected.inputs)).flat();
        for (const [index, value] of expected.predictions.flat().entries()) assertClose(predictions[index], value);
        assertClose((await run.train({ steps: 10 })).score, expected.scoreAfterTenMoreSteps);
        run.dispose();
      }
    });
  }
});

describe("preview", () => {
  const rows = generateRows(8, 100, (sample, index) => [index + 1, ...sampleRelatedPair(sample)]);
  const table = formatTable("Trial 4\nid,a,b", [...rows.with(4, [5, "oops", 1]), ["Total", 3, 4]]);

  function runPreviewCommand(contents, ...args) {
    using directory = mkdtempDisposableSync(join(tmpdir(), "preview-"));
    const path = join(directory.path, "table.csv");
    writeFileSync(path, contents);
    return spawnSync(process.execPath, [resolveProjectPath("lib/command.js"), "preview", path, ...args], {
      encoding: "utf8",
    });
  }

  test("lists the columns, and each line that is left out with its reason", async () => {
    const { separator, headerLine, rowCount, columns, leftOut, error } = await previewTable(table);
    assert.deepEqual([separator, headerLine, rowCount, error], ["comma", 2, 100, undefined]);
    assert.deepEqual(
      columns.map(({ name, view, remark }) => `${name}|${view}|${remark}`),
      ["id||index", "a|A|1 missing", "b|B|"],
    );
    assert.deepEqual(leftOut, [
      { line: 1, reason: "above the header", text: "Trial 4" },
      { line: 7, reason: '"a" is missing', text: "5,oops,1" },
      { line: 103, reason: "a total or mean", text: "Total,3,4" },
    ]);
  });

  test("shows the first lines of a rejected table, and applies corrections", async () => {
    const { error, firstLines } = await previewTable(table, { separator: "tab" });
    assert.match(error, /no rows of numbers|too small|no column/);
    assert.deepEqual(firstLines.slice(0, 2), ["Trial 4", "id,a,b"]);
    const corrected = await previewTable(table, { header: 3, skipLines: "10-12, 20" });
    assert.deepEqual([corrected.columns[0].name, corrected.rowCount], ["1", 95]);
    assert.match(
      (await previewTable(table, { header: "first" })).error,
      /"header" must be auto, none or a line number/,
    );
  });

  test("the command prints it, and exits with 1 for a rejected table", () => {
    const { status, stdout } = runPreviewCommand(table, "skipLines=9");
    assert.equal(status, 0);
    assert.match(stdout, /separator=comma header=2.*id +unused +index.*9 +skipped as requested/s);
    assert.equal(runPreviewCommand("a,b\n1,2\n").status, 1);
  });

  test("text in another encoding is rejected with the encoding's name", async () => {
    const windows1252 = Buffer.from(
      formatTable(
        "a,b",
        rows.map(([, a, b]) => [`£${a}`, b]),
      ),
      "latin1",
    );
    const utf16 = Buffer.from(`Температура воздуха,${table}`, "utf16le");
    assert.throws(() => decodeText(windows1252), /Windows-1252/);
    assert.match(runPreviewCommand(windows1252).stderr, /Windows-1252/);
    assert.match((await previewTable(String(windows1252))).error, /Windows-1252/);
    assert.match((await previewTable(decodeText(utf16))).error, /UTF-16/);
  });
});
