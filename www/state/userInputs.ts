// The parameter values that are the user's own input, and so outlast a preset, an exercise or a new start.

import type { ExperimentInfo } from "../client/index.ts";
import { formatLink, splitLink } from "../common/link.ts";
import { getResumeLink, tabState, writeTabState } from "../storage/tabState.ts";
import type { ExperimentSummary, ParamSummary } from "./catalogue.ts";
import { filterValues, type ParamValues } from "./parameters.ts";

/** Lists the parameters that describe a loaded file, and optionally those on which they are conditional. */
export function listFileParamNames(params: ParamSummary[], includeConditions: boolean): string[] {
  const fileParams = params.filter(({ withFile }) => withFile);
  const conditions = includeConditions ? fileParams.flatMap((param) => param.conditions) : [];
  return [...fileParams, ...conditions].map(({ name }) => name);
}

/** Returns true for a word, a formula, a drawing or a painting. */
export const holdsUserContent = ({ kind, withFile }: ParamSummary) =>
  !withFile && ["text", "formula", "strokes", "bits"].includes(kind);

/** Returns the entries of `values` for the seed, words, drawings and, with `hasFile`, how that file is read. */
function pickUserInputs({ params }: ExperimentSummary, values: ParamValues, hasFile: boolean): ParamValues {
  const contentNames = params.filter(holdsUserContent).map(({ name }) => name);
  const fileParamNames = hasFile ? listFileParamNames(params, true) : [];
  const names = ["seed", ...contentNames, ...fileParamNames];
  return filterValues(values, (name) => names.includes(name));
}

/** Returns `newValues`, plus the user's inputs in `oldValues` that neither they nor their preset set. */
export function carryUserInputs(
  experiment: ExperimentInfo,
  oldValues: ParamValues,
  newValues: ParamValues,
  hasFile: boolean,
): ParamValues {
  const presetValues = experiment.presetDetails.find(({ name }) => name === newValues.preset)?.values ?? {};
  const keptValues = filterValues(
    pickUserInputs(experiment, oldValues, hasFile),
    (name) => !(name in presetValues || name in newValues),
  );
  return { ...newValues, ...keptValues };
}

/** Adds the user's inputs in `values` to the link with which the experiment is next opened. */
export function storeUserInputs(experiment: ExperimentSummary, values: ParamValues) {
  const { requestedValues } = splitLink(getResumeLink(experiment.id));
  const newValues = { ...requestedValues, ...pickUserInputs(experiment, values, false) };
  tabState.linksByExperiment[experiment.id] = formatLink(experiment.id, newValues);
  writeTabState();
}

/** Returns the link to the experiment's default settings, with the user's latest inputs in this tab. */
export function getStartLink(experiment: ExperimentSummary): string {
  const { requestedValues } = splitLink(getResumeLink(experiment.id));
  const hasFile = !!tabState.filesKeysByExperiment[experiment.id];
  return formatLink(experiment.id, pickUserInputs(experiment, requestedValues, hasFile));
}
