import { formatLink } from "../../common/link.ts";
import { buildPageUrl, type PageOptions } from "../../common/pageOptions.ts";
import { hasFiles } from "../../state/loadedFiles.ts";
import type { RunConfig } from "../../state/runConfig.ts";

/** Returns the URL that opens `config` with `options`. If `config` has files, that page asks for them. */
export function buildSharedUrl(
  { experiment, overrides, files, hasLostFiles }: RunConfig,
  options: PageOptions,
): string {
  const needsFile = hasFiles(files) || hasLostFiles ? [experiment.id] : [];
  return buildPageUrl(formatLink(experiment.id, overrides), { ...options, needsFile });
}
