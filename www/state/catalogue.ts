// The site's list of experiments. Only the summaries are part of the first download. scripts/build/catalogue.ts writes
// the files.

import { readBytes } from "../client/assets.ts";
import type { ExperimentInfo, Param } from "../client/index.ts";

/** The fields of a parameter that tell whether it holds the user's own input. */
export type ParamSummary = Pick<Param, "name" | "kind" | "withFile" | "conditions">;

/** The fields of an experiment that menus, cards and links need. */
export interface ExperimentSummary extends Pick<ExperimentInfo, "id" | "title" | "chapter" | "summary"> {
  params: ParamSummary[];
}

const experimentsById = new Map<string, ExperimentInfo>();

async function readJson(name: string) {
  return new Response(await readBytes(new URL(`../client/wasm/site/${name}.json`, import.meta.url))).json();
}

/** Fetches the summary of every experiment, in course order. */
export const loadCatalogue = (): Promise<ExperimentSummary[]> => readJson("catalogue-summary");

/** Fetches the experiment `id` of the catalogue. Every call for one `id` resolves with the same object. */
export async function loadExperiment(id: string): Promise<ExperimentInfo> {
  const fetchedExperiment = experimentsById.get(id) ?? (await readJson(`experiment-${id}`));
  // A concurrent call may have finished first.
  const experiment = experimentsById.get(id) ?? fetchedExperiment;
  experimentsById.set(id, experiment);
  return experiment;
}
