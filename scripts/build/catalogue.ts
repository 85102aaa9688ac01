// Writes the catalogue of experiments as JSON, since listing them at run time would load every wasm chunk.
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { ExperimentInfo } from "../../www/client/index.ts";
import type { ExperimentSummary } from "../../www/state/catalogue.ts";
import { captureStdout, exitWithError } from "../shell.ts";
import { LIBRARY_DIRECTORY, SITE_CATALOGUE_DIRECTORY, WASM_DIRECTORY } from "./paths.ts";

const PRINT_CATALOGUE = `
  const { experiments } = await (await import("./lib/engine.js")).loadEngine();
  console.log(JSON.stringify(await experiments()));`;

function summariseExperiment({ id, title, chapter, summary, params }: ExperimentInfo): ExperimentSummary {
  const paramSummaries = params.map(({ name, kind, withFile, conditions }) => ({ name, kind, withFile, conditions }));
  return { id, title, chapter, summary, params: paramSummaries };
}

/** A replacer for `JSON.stringify` that empties two lists which the page does not show. */
const omitPaperDetails = (key: string, value: unknown) => (key === "departures" || key === "figures" ? [] : value);

/** Writes one file for the library, and for the site a summary and one file per experiment. lib/ must be bundled. */
export function writeCatalogue(): void {
  const catalogueJson = captureStdout([process.execPath, "--input-type=module", "--eval", PRINT_CATALOGUE]);
  if (!catalogueJson) exitWithError("The library that was just built cannot list its experiments.");
  for (const directory of [WASM_DIRECTORY, join(LIBRARY_DIRECTORY, "wasm")]) {
    writeFileSync(join(directory, "catalogue.json"), catalogueJson);
  }

  const catalogue: ExperimentInfo[] = JSON.parse(catalogueJson);
  const writeSiteFile = (name: string, value: unknown) =>
    writeFileSync(join(SITE_CATALOGUE_DIRECTORY, `${name}.json`), JSON.stringify(value, omitPaperDetails));
  rmSync(SITE_CATALOGUE_DIRECTORY, { recursive: true, force: true });
  mkdirSync(SITE_CATALOGUE_DIRECTORY);
  writeSiteFile("catalogue-summary", catalogue.map(summariseExperiment));
  for (const experiment of catalogue) writeSiteFile(`experiment-${experiment.id}`, experiment);
}
