// The explorer of a table in `senses`: its points and colours, the decoding of a column, and the ranking of the columns.
import "../support/requireFreshBuild.js";
import assert from "node:assert/strict";
import { test } from "node:test";
import { createRun, loadRun } from "coherence-playground";
import { createRingTable, formatTable, generateRows, RING_SETTINGS, sampleRelatedPair } from "../support/tables.js";
import { assertInRange, getView } from "./claims/assertions.js";

async function createTableRun(context, table, settings) {
  const run = await createRun("senses", settings, { data: { table } });
  context.after(() => run.dispose());
  return run;
}

const readEmbedding = async (run) => getView(await run.snapshot(), "scatter");

const readCsv = async (run, name) =>
  new TextDecoder()
    .decode(await run.export(name))
    .trimEnd()
    .split("\n")
    .slice(1)
    .map((line) => line.split(","));

test("decodes an angle and a category from a ring, where PCA follows the nuisances", async (context) => {
  const run = await createTableRun(context, createRingTable(1, 1200, 12), RING_SETTINGS);
  const { score, decodingChance } = await run.train();
  assert.equal(decodingChance, undefined);
  assert.deepEqual((await readEmbedding(run)).variables[0].scale, { kind: "circular", period: 360 });

  for (const [column, chance] of [
    ["HEADING", 0],
    ["side", 0.5],
  ]) {
    await run.setTest({ column });
    const metrics = await run.metrics();
    assert.deepEqual([metrics.step, metrics.score], [RING_SETTINGS.steps, score]);
    for (const key of ["decodingLinear", "decodingNeighbours"]) assertInRange(metrics[key], 0.92, 1);
    for (const key of ["decodingPcaLinear", "decodingPcaNeighbours", "decodingChance"]) {
      assertInRange(metrics[key], chance - 0.2, chance + 0.15);
    }
  }

  // As a number, the angle has a jump that only the nearest neighbours follow.
  await run.setTest({ column: "heading", columnType: "number" });
  const { decodingLinear, decodingNeighbours } = await run.metrics();
  assertInRange(decodingNeighbours - decodingLinear, 0.1, 0.5);

  await run.setTest({ column: "headnig" });
  const { metrics, panels } = await run.snapshot();
  assert.equal(metrics.decodingLinear, undefined);
  assert.match(panels.find(({ id }) => id === "scatter").caption, /no column “headnig”/);
});

test("ranks first the only columns that matter, also through a nonlinearity", async (context) => {
  const names = Array.from({ length: 30 }, (_, index) => `x${index}`);
  const rows = generateRows(2, 2000, (sampleNormal) => {
    const values = names.map(sampleNormal);
    return [...values, 7, values[4] * values[17] + 0.1 * sampleNormal(), sampleNormal()];
  });
  const table = formatTable([...names, "constant", "=product", "other"].join(), rows);
  const run = await createTableRun(context, table, { viewA: "x*, constant", viewB: "=product, other", steps: 800 });
  await run.train();
  const ranking = await readCsv(run, "contributions.csv");
  assert.deepEqual(
    ranking
      .slice(0, 2)
      .map(([, name]) => name)
      .sort(),
    ["x17", "x4"],
  );
  assertInRange(Number(ranking[0][2]) + Number(ranking[1][2]), 0.9, 1);
  assert.equal(ranking.find(([, name]) => name === "constant")[2], "0");
  assert.deepEqual(
    ranking.slice(31).map(([view, name]) => view + name),
    ["B'=product", "Bother"],
  );
  assert.equal(getView(await run.snapshot(), "network").rows[0][0].text, ranking[0][1]);
});

test("points are the exported features of the complete rows, and all are shown when training ends", async (context) => {
  const table = createRingTable(3, 3500, 0).replace(/(note 5,.*,)[^,]+$/m, "$1");
  const run = await createTableRun(context, table, { ...RING_SETTINGS, steps: 50, row: 9 });
  assert.equal((await readEmbedding(run)).pointNumbers.length, 3000);
  await run.train();
  const { pointNumbers, projections, query } = await readEmbedding(run);
  const [{ positions, axisNames, queryPosition }] = projections;
  assert.deepEqual(axisNames, ["A1", "A2", "B1", "B2"]);
  assert.deepEqual([pointNumbers.length, pointNumbers[4], pointNumbers[query.point]], [3499, 6, 9]);
  const records = await readCsv(run, "features.csv");
  const expected = [...pointNumbers].flatMap((number) => records[number - 1].slice(-4));
  assert.deepEqual(positions, Float32Array.from(expected));
  assert.deepEqual(queryPosition, [...positions.subarray(4 * query.point, 4 * query.point + 4)]);

  await run.setTest({ row: 5 });
  assert.equal((await readEmbedding(run)).query, undefined);
  await run.setTest({ row: 1_000_000 });
  assert.equal(getView(await run.snapshot(), "rows").rows.at(-1)[0].action.isSelected, true);
});

test("infers the scale of each kind of column", async (context) => {
  const circular = (period) => ({ kind: "circular", period });
  const linear = { kind: "linear" };
  const categorical = (...names) => ({ kind: "categorical", names });
  /** Each has the cell for a uniform number, and the expected scale. */
  const columns = {
    "Heading (deg)": [(fraction) => 10 + 330 * fraction, circular(360)],
    headDirection: [(fraction) => 5.5 * (fraction - 0.5), circular(2 * Math.PI)],
    unnamed: [(fraction) => 2 * Math.PI * fraction, circular(2 * Math.PI)],
    orientation: [(fraction) => 179.5 * fraction, circular(180)],
    "knee angle": [(fraction) => 90 * fraction, linear],
    price: [(fraction) => 340 * fraction, linear],
    dose: [(fraction) => [10, -2, 5, -30][Math.floor(4 * fraction)], categorical("-30", "-2", "5", "10")],
    group: [(fraction) => ["b", "NA", "<a>"][Math.floor(3 * fraction)], categorical("<a>", "b")],
    count: [(fraction) => Math.floor(4 * fraction), linear],
  };
  const rows = generateRows(4, 400, (sampleNormal, rowIndex) => [
    ...sampleRelatedPair(sampleNormal),
    ...Object.values(columns).map(([createCell]) => createCell((rowIndex * Math.SQRT2) % 1)),
  ]);
  const table = formatTable(["p", "q", ...Object.keys(columns)].join(), rows);
  const run = await createTableRun(context, table, { viewA: "p, count", viewB: "q" });
  for (const [column, [, expected]] of Object.entries(columns)) {
    await run.setTest({ column });
    const [{ name, scale }] = (await readEmbedding(run)).variables;
    assert.deepEqual([name, scale], [column, expected]);
  }
});

test("a saved run leaves out the unused column that colours it, and a checkpoint keeps it", async (context) => {
  const run = await createTableRun(context, createRingTable(5, 100), { ...RING_SETTINGS, column: "side" });
  assert.equal(Buffer.from(await run.save()).includes("side"), false);
  for (const [bytes, expected] of [
    [await run.save(), "(row number)"],
    [(await run.checkpoint()).saved, "side"],
  ]) {
    const loadedRun = await loadRun(bytes);
    assert.equal((await readEmbedding(loadedRun)).variables[0].name, expected);
    loadedRun.dispose();
  }
});
