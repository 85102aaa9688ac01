// Runs each lesson's exercises, and checks the results against the lesson's claims in claims/<id>.js.
// Each exercise runs with seeds 1 to SEED_COUNT, which is 1 by default and 10 under `npm run test:lessons`.
import "../support/requireFreshBuild.js";
import assert from "node:assert/strict";
import { test } from "node:test";
import { createRun, experiments } from "coherence-playground";
import { parseQuery, readProjectFile } from "../support/files.js";

const SEED_COUNT = Number(process.env.SEED_COUNT ?? 1);
assert.ok(Number.isInteger(SEED_COUNT) && SEED_COUNT > 0, "SEED_COUNT must be a positive integer");

/** Trains the exercise `query` with seeds 1 to `seedCount`, and returns a message for each that fails `assertClaim`. */
async function collectFailures(id, query, assertClaim, seedCount) {
  const failures = [];
  for (let seed = 1; seed <= seedCount; seed++) {
    const run = await createRun(id, { ...parseQuery(query), seed });
    try {
      await run.train();
      await assertClaim(await run.snapshot(), run);
    } catch (error) {
      if (!(error instanceof assert.AssertionError)) throw error;
      failures.push(`seed ${seed}: ${error.message}`);
    } finally {
      run.dispose();
    }
  }
  return failures;
}

for (const { id } of await experiments()) {
  const lesson = readProjectFile(`www/lessons/${id}.md`);
  const { default: claims } = await import(`./claims/${id}.js`);

  test(`${id}: the lesson has the required structure`, () => {
    const sections = lesson.split(/^## /m).slice(1);
    const headings = sections.map((section) => section.split("\n")[0]);
    assert.match(headings[0], /\?$/, "the first heading is a question");
    assert.match(headings.at(-3), /^In the (thesis|papers?)$/);
    assert.deepEqual(headings.slice(-2), ["Could a brain do it?", "Things to try"]);
    const formulas = lesson.match(/\$\$[^$]+\$\$/g).join();
    assert.match(formulas, /\\live\{/, "a formula has live values");
    assert.match(formulas, /\\tie\{/, "a formula is linked to a panel");

    const exercises = sections.at(-1).split(/^- /m).slice(1);
    assert.ok(exercises.length >= 3, "there are at least 3 exercises");
    for (const exercise of exercises) {
      assert.match(exercise, /^\[[^\]]+\]\(#\/\S+\)\s[^?]+\?\s[^?]+$/, "a link, one question, then the explanation");
    }
  });

  test(`${id}: each link has a claim, and each live value and linked panel exists`, async () => {
    const queries = [...lesson.matchAll(new RegExp(`\\(#/${id}\\?(.+?)\\)`, "g"))].map(([, query]) => query);
    assert.deepEqual(queries, Object.keys(claims));
    const run = await createRun(id);
    const { metrics, terms, panels } = await run.snapshot();
    for (const [, name] of lesson.matchAll(/\\live\{(\w+)\}/g)) assert.ok(name in { ...metrics, ...terms }, name);
    const panelIds = panels.map((panel) => panel.id);
    for (const [, name] of lesson.matchAll(/\\tie\{(\w+)\}/g)) assert.ok(panelIds.includes(name), `no panel ${name}`);
    run.dispose();
  });

  for (const [query, assertClaim] of Object.entries(claims)) {
    test(`${id}?${query} satisfies the lesson's claim`, async () => {
      const { minSeedCount = 1, maxFailureRate = 0 } = assertClaim;
      const seedCount = Math.max(SEED_COUNT, minSeedCount);
      const failures = await collectFailures(id, query, assertClaim, seedCount);
      assert.ok(failures.length <= maxFailureRate * seedCount, failures.join("\n"));
    });
  }
}
