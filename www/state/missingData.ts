// Detects settings that are meant for the user's data while that data is absent. They get no run, since it would train
// on the built-in data.

import { hasFiles, hasIncompletePair } from "./loadedFiles.ts";
import type { RunConfig } from "./runConfig.ts";

/** Returns a request for the data that `config` lacks, or `undefined` if it lacks none. */
export function describeMissingData(config: Omit<RunConfig, "values">): string | undefined {
  const { experiment, overrides, files, hasLostFiles } = config;
  if (hasIncompletePair(files)) return "Now add the other image of the pair.";
  const describesFile = experiment.params.some(({ name, withFile }) => withFile && name in overrides);
  if (hasLostFiles || (describesFile && !hasFiles(files))) {
    return "These settings are for a file that this browser does not have. Please load it.";
  }
  return undefined;
}
