// A formula's named constants as parameters, for sliders and sweeps.

import { inspectFormula } from "../client/formulas.ts";
import type { NamedConstant, Param } from "../client/index.ts";
import { isParamActive, type NumericParam } from "./parameters.ts";
import type { RunConfig } from "./runConfig.ts";

/** Returns true for a parameter from `createConstantParam`. */
export const isFormulaConstant = ({ name }: Param) => name.includes(".");

/** The text declares no range, so this chooses one around `value`. It includes 0, which removes a weighted term. */
function chooseRange({ name, value }: NamedConstant) {
  const isFraction = value === 0 || (name.includes("momentum") && value > 0 && value <= 1);
  if (isFraction) return { min: 0, max: 1, logarithmic: false };
  const max = Number(`1e${Math.ceil(Math.log10(Math.abs(value))) + 1}`);
  return value > 0 ? { min: 0, max, logarithmic: true } : { min: -max, max, logarithmic: false };
}

/** Returns a parameter whose name, such as `formula.temperature`, the core accepts in place of editing the text. */
export function createConstantParam(formulaParam: Param, constant: NamedConstant): NumericParam {
  return {
    ...formulaParam,
    ...chooseRange(constant),
    kind: "number",
    name: `${formulaParam.name}.${constant.name}`,
    label: constant.name,
    help: "",
    default: constant.value,
  };
}

/** Lists the named constants of every formula that `config` trains. */
export async function listConstantParams({ experiment, values, overrides }: RunConfig): Promise<NumericParam[]> {
  const constantParams: NumericParam[] = [];
  for (const param of experiment.params) {
    const { name, kind } = param;
    if (kind !== "formula" || !values[name] || !isParamActive(param, values)) continue;
    const { constants } = await inspectFormula({ experimentId: experiment.id, overrides, name }, String(values[name]));
    constantParams.push(...constants.map((constant) => createConstantParam(param, constant)));
  }
  return constantParams;
}
