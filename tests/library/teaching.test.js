import assert from "node:assert/strict";
import { test } from "node:test";
import { resolveSettings } from "coherence-playground";
import { parseQuery, readProjectFile } from "../support/files.js";

test("every link in the teaching plans names an experiment and valid settings", async () => {
  const links = [...readProjectFile("docs/teaching.md").matchAll(/`#\/(\w+)\??([^`]*)`/g)];
  assert.ok(links.length > 0);
  for (const [link, id, query] of links) await assert.doesNotReject(resolveSettings(id, parseQuery(query)), link);
});
