// A formula's constants as settings, and the editor's view of a formula.
import "../support/requireFreshBuild.js";
import assert from "node:assert/strict";
import { test } from "node:test";
import { resolveSettings } from "coherence-playground";
import temml from "temml";
import { loadEngine } from "../../lib/engine.js";

const FORMULA = "τ = 0.5 # 0.5\nshift = -1\nτ * mean(a + shift)";
/** The elements that typesetting may create. None runs code, links or loads anything. */
const MATHML_TAG_PATTERN = /^<\/?(math|mrow|mi|mn|mo|mtext|mspace|mpadded|mstyle|msub|msup|msubsup|mfrac|msqrt)\b/;

const engine = await loadEngine();
const inspectText = (text, settings = {}) => engine.inspectFormula("stereogram", settings, "formula", text);

test("a key such as formula.name rewrites that constant", async () => {
  const { chosen } = await resolveSettings("stereogram", { formula: FORMULA, "formula.τ": "1e-7", "formula.shift": 2 });
  assert.deepEqual(chosen, { formula: "τ = 1e-7 # 0.5\nshift = 2\nτ * mean(a + shift)" });
  for (const [settings, message] of [
    [{ formula: FORMULA, "formula.tau": 1 }, /"formula.tau" must be a named constant of the formula \(τ, shift\)/],
    [{ formula: FORMULA, "formula.τ": "1\nshift = 3" }, /must be a finite number/],
    [{ formula: FORMULA, "formula.τ": 1e39 }, /must be a finite number/],
    [{ "formula.τ": 1 }, /given with a "formula"/],
    [{ "rate.τ": 1 }, /no parameter "rate.τ"/],
  ]) {
    await assert.rejects(resolveSettings("stereogram", settings), message);
  }
});

test("a text is checked against the sizes and the state of the run", async () => {
  assert.equal((await inspectText("mean(a @ b.T)")).error, undefined);
  const fullBatch = { optimiser: "lbfgs", cases: 5000 };
  assert.match((await inspectText("mean(a @ b.T)", fullBatch)).error.reason, /values/);
  const { reason: _, ...position } = (await inspectText("# 😀\nmean(a - moving_average(a, 0.5))")).error;
  assert.deepEqual(position, { line: 2, column: 10, length: 22 });
});

test("every template is valid, and every function is in a group of the reference", async () => {
  const { templates, functions, functionGroups } = await engine.buildFormulaReference("stereogram", {}, "formula");
  assert.ok(templates.length > 10);
  for (const { text } of templates) assert.equal((await inspectText(text)).error, undefined, text);
  const groupStarts = functionGroups.map(([, firstName]) => functions.findIndex(({ name }) => name === firstName));
  assert.ok(groupStarts.every((start, index) => (index === 0 ? start === 0 : start > groupStarts[index - 1])));
});

test("a template with any character inserted is refused, or is typeset as inert MathML", async () => {
  const { templates } = await engine.buildFormulaReference("stereogram", {}, "formula");
  const insertions = [..."<>&\"'\\{}$%^_~-.[0éτ𝑥ß中אŉǅ\u0345\u093e", "\\href", "<b>", ".T", "**2", "[0]"];
  let typesetCount = 0;
  for (const [templateIndex, { text }] of templates.entries()) {
    for (let index = 0; index < text.length; index++) {
      const insertion = insertions[(index + templateIndex) % insertions.length];
      const { texLines } = await inspectText(text.slice(0, index) + insertion + text.slice(index));
      for (const tex of texLines) {
        if (index % 50 !== 0 && !tex.includes(insertion)) continue;
        const html = temml.renderToString(tex, { throwOnError: true });
        for (const tag of html.match(/<[^>]*>/g)) assert.match(tag, MATHML_TAG_PATTERN);
        typesetCount++;
      }
    }
  }
  assert.ok(typesetCount > 500, `${typesetCount} lines were typeset`);
});
