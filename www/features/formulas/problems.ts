// Locates a formula's error, or the term at which its run diverged, in its text.

import type { FormulaReport } from "../../client/index.ts";
import type { TextProblem } from "./codeEditor.ts";

/** Matches the core's message about a divergence, and captures the step and any term. */
const DIVERGENCE_PATTERN = /at step (\d+), its last finite state(?:: the formula's term `([^`]+)`)?/;

/** Returns the error in `report`, which describes `text`. Lines must end with "\n". */
export function locateError(text: string, { error }: FormulaReport): TextProblem | undefined {
  if (!error) return undefined;
  const { line, column, length, reason } = error;
  const lineStart = text.split("\n", line - 1).reduce((start, earlierLine) => start + earlierLine.length + 1, 0);
  const start = lineStart + column - 1;
  return { start, end: start + length, message: `Line ${line}, column ${column}: ${reason}.` };
}

/** Returns the term that `runMessages` name as the cause of a divergence, or else the loss, if there was one. */
export function locateDivergence(text: string, { terms }: FormulaReport, runMessages: string): TextProblem | undefined {
  const [match, step, name = ""] = DIVERGENCE_PATTERN.exec(runMessages) ?? [];
  const span = match ? terms.find((term) => term.name === name)?.span : undefined;
  if (!span) return undefined;
  const line = text.slice(0, span.start).split("\n").length;
  const subject = name ? `\`${name}\`` : "the loss";
  return { ...span, message: `Line ${line}: ${subject} or its gradient is not finite after step ${step}.` };
}
