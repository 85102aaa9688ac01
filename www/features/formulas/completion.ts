// Completes the functions and variables of the formula language, and the names that earlier lines assign.

import type { Completion, CompletionContext, CompletionResult } from "@codemirror/autocomplete";
import type { FormulaReference } from "../../client/index.ts";
import { NAME_PATTERN } from "../../views/formulaTokens.ts";

const ASSIGNMENT_PATTERN = new RegExp(`(?:^|;)[ \\t]*(${NAME_PATTERN.source})[ \\t]*=(?!=)`, "gmu");
const TRAILING_NAME_PATTERN = new RegExp(`(?<![\\p{Alphabetic}\\d_])${NAME_PATTERN.source}$`, "u");

/** Returns the completions at the cursor. The text need not be valid, so its names are found by pattern. */
export function listCompletions(
  { state, pos: position, explicit: isExplicit }: CompletionContext,
  { variables, functions }: FormulaReference,
): CompletionResult | null {
  const linePrefix = state.sliceDoc(state.doc.lineAt(position).from, position);
  const word = TRAILING_NAME_PATTERN.exec(linePrefix)?.[0] ?? "";
  if (linePrefix.includes("#") || !(word || isExplicit)) return null;

  const earlierText = state.sliceDoc(0, position - linePrefix.length + linePrefix.lastIndexOf(";") + 1);
  const assignments = earlierText.replace(/#.*/g, "").matchAll(ASSIGNMENT_PATTERN);
  const earlierNames = new Set(Array.from(assignments, ([, name]) => name));
  const names: Completion[] = [
    ...Array.from(earlierNames, (label) => ({ label, boost: 1 })),
    ...variables
      .filter(({ name }) => !earlierNames.has(name))
      .map(({ name, description }) => ({ label: name, info: description })),
  ];
  // After a whole name or `.T`, Enter must begin a new line instead of accepting a longer name.
  if (!isExplicit && (names.some(({ label }) => label === word) || linePrefix.endsWith(".T"))) return null;

  const isBeforeBracket = state.sliceDoc(position, position + 1) === "(";
  const calls = functions.map(({ name, parameters, description }) => ({
    label: name,
    detail: `(${parameters})`,
    info: description,
    apply: isBeforeBracket ? name : `${name}(`,
  }));
  return { from: position - word.length, options: [...names, ...calls] };
}
