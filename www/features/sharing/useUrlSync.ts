import { useLayoutEffect } from "preact/hooks";
import { formatLink } from "../../common/link.ts";
import type { DisplayState } from "../../state/sessionState.ts";
import { recordInHistory } from "./history.ts";

/** Keeps the URL equal to the link to the run of `state`. Pass `undefined` while the page shows anything else. */
export function useUrlSync(state?: DisplayState) {
  useLayoutEffect(() => {
    if (state) recordInHistory(formatLink(state.experiment.id, state.overrides), state.runKey);
  }, [state?.overrides, state?.runKey]);
}
