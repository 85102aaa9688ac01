// Unit tests, which need no browser.
import { expect, test } from "@playwright/test";
import { selectRunsToKeep } from "../../www/state/runRetention.ts";

const createRuns = (fieldsByRun) =>
  fieldsByRun.map((fields, index) => ({ key: [index], experimentId: "a", step: 1, byteCount: 1, ...fields }));
const listKeptIndices = (runs, pinnedKeys = []) => selectRunsToKeep(runs, pinnedKeys).map(({ key }) => key[0]);

test("at most 40 earlier runs are kept, besides pinned runs and each experiment's latest", () => {
  const runs = createRuns(Array(60).fill({}).with(55, { experimentId: "b" }));
  expect(listKeptIndices(runs, [[50]])).toEqual([...Array(41).keys(), 50, 55]);
});

test("earlier runs are limited to 256 MB", () => {
  expect(listKeptIndices(createRuns(Array(5).fill({ byteCount: 100e6 })))).toEqual([0, 1, 2]);
});

test("an earlier untrained run is kept only as the last reference to its files", () => {
  const untrainedRun = { step: 0, filesKey: [7] };
  expect(listKeptIndices(createRuns([{ step: 0 }, { step: 0 }, untrainedRun, untrainedRun, {}]))).toEqual([0, 2, 4]);
});
