// The core's support for the formula editor. A call builds no values, so it runs in this thread.
import { loadEngine } from "./engine.ts";
import type { FormulaReference, FormulaReport, Value } from "./wasm/bindings/core.js";

/** Identifies a formula parameter, and the settings that determine its shapes. */
export interface FormulaScope {
  experimentId: string;
  overrides: Record<string, Value>;
  name: string;
}

/** Parses `text` and checks its shapes. An error in `text` is a field of the report, not a rejection. */
export async function inspectFormula(scope: FormulaScope, text: string): Promise<FormulaReport> {
  return (await loadEngine()).inspectFormula(scope.experimentId, scope.overrides, scope.name, text);
}

/** Lists the parameter's templates, and the language's variables and functions. */
export async function buildFormulaReference(scope: FormulaScope): Promise<FormulaReference> {
  return (await loadEngine()).buildFormulaReference(scope.experimentId, scope.overrides, scope.name);
}
