import type { SessionState } from "./sessionState.ts";

const DEFAULT_PACE_SECONDS = 10;

/** Holds a session's immutable state, which its controllers share, and notifies one listener of every change. */
export class StateContainer {
  readonly #onChange: (state: SessionState) => void;
  /** The first update, which opens an experiment, supplies the other fields. */
  #state = {
    values: {},
    backend: "auto",
    paceSeconds: DEFAULT_PACE_SECONDS,
    timelineSteps: [] as number[],
  } as SessionState;

  constructor(onChange: (state: SessionState) => void, pinsByExperiment: SessionState["pinsByExperiment"]) {
    this.#state.pinsByExperiment = pinsByExperiment;
    this.#onChange = onChange;
  }

  get state(): SessionState {
    return this.#state;
  }

  update(changes: Partial<SessionState>) {
    this.#state = { ...this.#state, ...changes };
    this.#onChange(this.#state);
  }

  /** Appends `message` to the state's `errors`, unless it is there already. */
  reportError(message: string) {
    this.update({ errors: [...new Set([...this.#state.errors, message])] });
  }
}
