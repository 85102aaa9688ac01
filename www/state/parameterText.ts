// Parameter values as display text.

import type { Param, Value } from "../client/index.ts";
import { affectsTraining, type ParamValues } from "./parameters.ts";

const MAX_FORMULA_SUMMARY_LENGTH = 60;

/** Returns the start of a formula on one line, without comments. */
function summariseFormula(text: string): string {
  const statements = text
    .replace(/#.*/g, "")
    .trim()
    .replace(/\s*[\r\n]\s*/g, "; ");
  return statements.length > MAX_FORMULA_SUMMARY_LENGTH
    ? `${statements.slice(0, MAX_FORMULA_SUMMARY_LENGTH)}…`
    : statements;
}

/** Formats `value` as the control of `param` shows it. */
export function formatValue(param: Param, value: Value): string {
  if (param.kind === "choice") return param.labels[param.choices.indexOf(String(value))] ?? String(value);
  if (param.kind === "formula") return summariseFormula(String(value)) || "none";
  if (typeof value === "boolean") return value ? "on" : "off";
  return String(value);
}

/**
 * Returns "<label> <value>" for each of `params` that affects training, or only the label if it is edited in a view.
 */
export function formatParameters(params: Param[], values: ParamValues): string[] {
  return (
    params
      .filter(affectsTraining)
      // The preset comes first, since it implies most other values.
      .sort((a, b) => Number(b.name === "preset") - Number(a.name === "preset"))
      .map((param) => (param.pictured ? param.label : `${param.label} ${formatValue(param, values[param.name])}`))
  );
}

/**
 * Replaces the parameter keys in an error message of the core by the labels of their controls. A message about a link
 * keeps the key as well, since that is what the link holds.
 */
export function replaceKeysWithLabels(message: string, params: Param[]): string {
  // The subject of an invalid value's message, any other quoted text, or a key in camel case.
  const pattern = /"(\w+)"(?= must be )|"[^"]*"|\b([a-z]+[A-Z]\w*)(?=, which)/g;
  return message.replace(pattern, (match, subjectKey?: string, otherKey?: string) => {
    const param = params.find(({ name }) => name === (subjectKey ?? otherKey));
    if (!param) return match;
    return /\blink\b/.test(message) ? `“${param.label}” (${param.name})` : `“${param.label}”`;
  });
}
