import { useEffect, useRef, useState } from "preact/hooks";
import { formatError } from "../../common/errors.ts";
import type { ExperimentSummary } from "../../state/catalogue.ts";
import { resolveLink } from "../../state/resolveLink.ts";
import { Session } from "../../state/session.ts";
import type { DisplayState } from "../../state/sessionState.ts";

/** A session that is not stored, and that fetches the code and data of `experiment` only when `openRun` is called. */
export function useDemoSession(experiment: ExperimentSummary, paceSeconds: number) {
  const [state, setState] = useState<DisplayState>();
  const [session] = useState(() => new Session(setState));
  /** Undefined before the first attempt. */
  const [isOpening, setIsOpening] = useState<boolean>();
  const [loadErrors, setLoadErrors] = useState<string[]>([]);
  const isMountedRef = useRef(true);

  useEffect(
    () => () => {
      isMountedRef.current = false;
      session.training.closeRun();
    },
    [],
  );

  /** Opens `hash`. After a failure it may be called again. */
  async function openRun(hash: string, shouldTrain: boolean) {
    setIsOpening(true);
    setLoadErrors([]);
    try {
      await session.settings.openLink(await resolveLink(hash, [experiment]));
      if (!isMountedRef.current) return session.training.closeRun();
      session.training.setPace(paceSeconds);
      if (shouldTrain) session.training.start();
    } catch (error) {
      setLoadErrors([formatError(error)]);
    } finally {
      setIsOpening(false);
    }
  }

  function dismissErrors() {
    setLoadErrors([]);
    if (state) session.dismissErrors();
  }

  const errors = [...loadErrors, ...(state?.errors ?? [])];
  return { session, state, isOpening, hasTriedToOpen: isOpening !== undefined, errors, openRun, dismissErrors };
}
