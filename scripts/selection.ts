// Selects the experiments that a script's command line names.
import type { ExperimentInfo } from "../www/client/index.ts";
import { exitWithError } from "./shell.ts";

/** Returns the entries of `catalogue` with these `ids`, or all if `ids` is empty. Exits on an unknown id. */
export function selectExperiments(catalogue: ExperimentInfo[], ids: string[]): ExperimentInfo[] {
  const knownIds = catalogue.map(({ id }) => id);
  const unknownId = ids.find((id) => !knownIds.includes(id));
  if (unknownId) exitWithError(`There is no experiment "${unknownId}". The experiments are: ${knownIds.join(", ")}.`);
  return catalogue.filter(({ id }) => ids.length === 0 || ids.includes(id));
}
