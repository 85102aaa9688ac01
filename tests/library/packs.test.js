import assert from "node:assert/strict";
import { test } from "node:test";
import { mergePacks } from "../../scripts/build/packs.ts";

test("modules share a pack only if the saved requests outweigh the unused bytes", () => {
  const modules = [
    ["small", ["a", "b"], 100],
    ["smallForMore", ["a", "b", "c"], 5000],
    ["large", ["a", "d"], 50_000],
    ["largeForSame", ["a", "d"], 50_000],
    ["unrelated", ["e", "f"], 1],
  ];
  const packs = mergePacks(
    modules.map(([name, chunkNames, byteCount]) => ({
      moduleNames: [name],
      chunkNames: new Set(chunkNames),
      byteCount,
    })),
  );
  assert.deepEqual(packs.map(({ moduleNames }) => moduleNames.toSorted().join()).sort(), [
    "large,largeForSame",
    "small,smallForMore",
    "unrelated",
  ]);
});
