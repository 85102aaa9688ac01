import type { Run, Snapshot } from "../client/index.ts";
import { formatError } from "../common/errors.ts";
import { pickValuesByEffect } from "./parameters.ts";
import { Replay } from "./replay.ts";
import type { RunFactory } from "./runConfig.ts";
import type { StateContainer } from "./stateContainer.ts";
import { Timeline, type TimelineEntry } from "./timeline.ts";

/** Records the snapshots of one run, and shows earlier ones on request. The run itself stays at its current step. */
export class RewindController {
  readonly #container: StateContainer;
  readonly #createInitialRun: () => Promise<Run>;
  readonly #timeline: Timeline;
  #replay?: Replay;

  constructor(container: StateContainer, { createInitialRun, timelineSteps }: RunFactory) {
    this.#container = container;
    this.#createInitialRun = createInitialRun;
    this.#timeline = new Timeline(timelineSteps, container.state.values);
  }

  /** Adds `snapshot` to the timeline, and returns the steps that the timeline then has. */
  recordSnapshot(snapshot: Snapshot): number[] {
    this.#timeline.addSnapshot(snapshot, this.#container.state.values);
    return this.#timeline.steps;
  }

  /** Shows `step`, one of the state's `timelineSteps`. Starts a replay if it has no snapshot yet. */
  showStep(step: number) {
    const rewoundEntry = this.#timeline.findPastEntryAtStep(step);
    this.#container.update({ rewoundEntry });
    if (rewoundEntry && !rewoundEntry.snapshot) this.#startReplay();
  }

  /** Runs `query` on a copy of the run that has been trained to the step of `entry`. Reports a failure. */
  async queryPastRun<T>(entry: TimelineEntry, query: (run: Run) => Promise<T>): Promise<T | undefined> {
    const testValues = pickValuesByEffect(this.#container.state.experiment, entry.values, "test");
    let run: Run | undefined;
    try {
      run = await this.#createInitialRun();
      await run.train({ steps: entry.step - (await run.metrics()).step });
      await run.setTest(testValues);
      return await query(run);
    } catch (error) {
      this.#reportFailure(error);
    } finally {
      run?.dispose();
    }
  }

  stopReplay() {
    this.#replay?.close();
    this.#replay = undefined;
  }

  #startReplay() {
    this.#replay ??= new Replay(this.#container.state.experiment, this.#timeline, this.#createInitialRun);
    this.#replay
      .fillPlaceholders(() => this.#publishTimeline())
      .catch((error) => {
        this.#timeline.removePlaceholders();
        this.#publishTimeline();
        this.#reportFailure(error);
      });
  }

  #reportFailure(error: unknown) {
    this.#container.reportError(`The run could not be rewound to that step. ${formatError(error)}`);
  }

  #publishTimeline() {
    const { rewoundEntry } = this.#container.state;
    this.#container.update({
      timelineSteps: this.#timeline.steps,
      rewoundEntry: rewoundEntry && this.#timeline.findPastEntryAtStep(rewoundEntry.step),
    });
  }
}
