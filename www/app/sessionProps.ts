import type { Session } from "../state/session.ts";
import type { DisplayState } from "../state/sessionState.ts";

/** The props of a component that renders a session's `state` and acts through `session`. */
export interface SessionProps {
  session: Session;
  state: DisplayState;
}
