// Queries on an experiment's parameters and their values.

import type { Condition, Effect, ExperimentInfo, Param, Value } from "../client/index.ts";

/** Values by parameter name. */
export type ParamValues = Record<string, Value>;

export type NumericParam = Extract<Param, { kind: "integer" | "number" }>;

export const isNumeric = (param: Param): param is NumericParam => param.kind === "integer" || param.kind === "number";

export const isConditionMet = (condition: Condition, values: ParamValues) =>
  condition.values.includes(values[condition.name]) !== !!condition.isNegated;

/** Returns true if `values` meet all the conditions under which the parameter has any effect. */
export const isParamActive = ({ conditions }: Param, values: ParamValues) =>
  conditions.every((condition) => isConditionMet(condition, values));

/** Returns the entries of `values` whose names satisfy `predicate`. */
export const filterValues = (values: ParamValues, predicate: (name: string) => boolean): ParamValues =>
  Object.fromEntries(Object.entries(values).filter(([name]) => predicate(name)));

/** Returns the entries of `values` for `params`. */
export const pickValues = (values: ParamValues, params: Param[]): ParamValues =>
  filterValues(values, (name) => params.some((param) => param.name === name));

/** Returns the entries of `values` for the experiment's training parameters, or for its test parameters. */
export function pickValuesByEffect({ params }: ExperimentInfo, values: ParamValues, effect: Effect): ParamValues {
  return pickValues(
    values,
    params.filter((param) => param.effect === effect),
  );
}

/** Returns the experiment's parameters whose values differ between `oldValues` and `newValues`. */
export const findChangedParams = ({ params }: ExperimentInfo, oldValues: ParamValues, newValues: ParamValues) =>
  params.filter(({ name }) => oldValues[name] !== newValues[name]);

export const affectsTraining = ({ effect }: Param) => effect === "training";
