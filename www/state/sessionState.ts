// The state of a session, and the form of it that components render.

import type { BackendChoice, Snapshot } from "../client/index.ts";
import type { BlobKey } from "../storage/blobStore.ts";
import { type CurvesByPanel, type CurvesByQuantity, matchCurvesToPanels } from "./curves.ts";
import { overlayPins, type Pin } from "./pins.ts";
import type { RunConfig } from "./runConfig.ts";
import type { TimelineEntry } from "./timeline.ts";

/** The latest change that replaced some of the user's work. */
export interface UndoOffer {
  message: string;
  revert(): void;
}

export interface SessionState extends RunConfig {
  /** Identifies the run among the tab's recent runs. */
  runKey?: BlobKey;
  backend: BackendChoice;
  /** The duration of a whole schedule, or null for no rate limit. */
  paceSeconds: number | null;
  isTraining: boolean;
  /** Training has been paused, and its last step has not finished yet. */
  isPausing: boolean;
  /** A new run is being created. `snapshot` is then the previous run's, and only preserves the layout. */
  isRestarting: boolean;
  snapshot?: Snapshot;
  /** The learning curves of the previous run. */
  previousCurves: CurvesByQuantity;
  pinsByExperiment: Record<string, Pin[] | undefined>;
  /** The steps to which the page can be rewound, ending with the current one. Empty while a run is being created. */
  timelineSteps: number[];
  /** The earlier step that is shown, if the page is rewound. */
  rewoundEntry?: TimelineEntry;
  undoOffer?: UndoOffer;
  /** Messages for the user. */
  errors: string[];
}

/** `snapshot` includes the pinned curves. While the page is rewound, it and `values` are those of `rewoundEntry`. */
export interface DisplayState extends Omit<SessionState, "previousCurves" | "pinsByExperiment"> {
  /** The previous run's curves that are comparable with those of `snapshot`. */
  previousCurvesByPanel: CurvesByPanel;
  /** The pins of the current experiment. */
  pins: Pin[];
}

/** Returns the pins of the current experiment. */
export const getCurrentPins = ({ pinsByExperiment, experiment }: SessionState) => pinsByExperiment[experiment.id] ?? [];

export function toDisplayState(state: SessionState): DisplayState {
  const snapshot = state.rewoundEntry?.snapshot ?? state.snapshot;
  const values = state.rewoundEntry?.values ?? state.values;
  const pins = getCurrentPins(state);
  return {
    ...state,
    values,
    pins,
    snapshot: snapshot && overlayPins(snapshot, pins, { ...state, values }),
    previousCurvesByPanel: snapshot ? matchCurvesToPanels(state.previousCurves, snapshot) : {},
  };
}

/** Returns the state's snapshot, unless it belongs to the previous run. */
export const getCurrentSnapshot = ({ snapshot, isRestarting }: Pick<SessionState, "snapshot" | "isRestarting">) =>
  isRestarting ? undefined : snapshot;

/** Returns true if `snapshot` is at or past the end of its schedule. */
export const isScheduleComplete = (snapshot?: Snapshot) => snapshot !== undefined && snapshot.step >= snapshot.total;

/** Returns true if the state's snapshot only preserves the layout while the requested one is computed. */
export const isSnapshotStale = ({ isRestarting, rewoundEntry }: DisplayState) =>
  isRestarting || (!!rewoundEntry && !rewoundEntry.snapshot);
