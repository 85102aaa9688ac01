import { version } from "../../../package.json";
import { formatLink } from "../../common/link.ts";
import { buildPageUrl } from "../../common/pageOptions.ts";
import { getFileNames } from "../../state/loadedFiles.ts";
import { type DisplayState, isSnapshotStale } from "../../state/sessionState.ts";

/** Returns one line from which the run can be repeated. The command line's `--links` parses it: keep its format. */
export function formatResultLine(state: DisplayState): string | undefined {
  const { snapshot } = state;
  if (!snapshot || isSnapshotStale(state)) return undefined;
  return [
    `Coherence Playground ${version}`,
    buildPageUrl(formatLink(state.experiment.id, state.overrides)),
    `step ${snapshot.step}`,
    snapshot.backend.kind.toUpperCase(),
    `score ${snapshot.metrics.score.toFixed(3)}`,
    ...getFileNames(state.files).map((name) => `with the file ${JSON.stringify(name)}`),
  ].join(" | ");
}
