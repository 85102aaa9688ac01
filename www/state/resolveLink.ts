import { type ExperimentInfo, resolveSettings } from "../client/index.ts";
import { formatError } from "../common/errors.ts";
import { splitLink } from "../common/link.ts";
import { type ExperimentSummary, loadExperiment } from "./catalogue.ts";
import type { ParamValues } from "./parameters.ts";

/** The valid parts of a link. */
export interface ResolvedLink {
  experiment: ExperimentInfo;
  requestedValues: ParamValues;
  /** One message for each part that was invalid. */
  errors: string[];
}

/**
 * Validates each value in `hash` separately, so that one typing error does not discard the others. An empty or unknown
 * id selects the first experiment of `catalogue`. Rejects if the experiment's files cannot be loaded.
 */
export async function resolveLink(hash: string, catalogue: ExperimentSummary[]): Promise<ResolvedLink> {
  const { id, requestedValues } = splitLink(hash);
  const summary = catalogue.find((candidate) => !id || candidate.id === id);
  if (!summary) {
    const knownIds = catalogue.map((candidate) => candidate.id).join(", ");
    const message = `There is no experiment "${id.slice(0, 40)}". The experiments are: ${knownIds}.`;
    return { ...(await resolveLink("", catalogue)), errors: [message] };
  }
  // Loads the module, so that a failure to do so is not reported as an invalid value.
  const [experiment] = await Promise.all([loadExperiment(summary.id), resolveSettings(summary.id)]);
  const link: ResolvedLink = { experiment, requestedValues: {}, errors: [] };
  // A constant such as `formula.weight` is validated last, with the formula that it changes.
  const isConstant = ([name]: [string, string]) => Number(name.includes("."));
  for (const entry of Object.entries(requestedValues).sort((a, b) => isConstant(a) - isConstant(b))) {
    const [name, value] = entry;
    try {
      await resolveSettings(experiment.id, { ...(isConstant(entry) ? link.requestedValues : {}), [name]: value });
      link.requestedValues[name] = value;
    } catch (error) {
      link.errors.push(`Part of the link was ignored. ${formatError(error)}`);
    }
  }
  return link;
}
