import type { ExperimentInfo, Run } from "../client/index.ts";
import { pickValuesByEffect } from "./parameters.ts";
import type { Timeline } from "./timeline.ts";

/**
 * Computes the snapshots that a timeline lacks. Training is deterministic, so a clone of the run can repeat its steps.
 */
export class Replay {
  readonly #experiment: ExperimentInfo;
  readonly #timeline: Timeline;
  readonly #createInitialRun: () => Promise<Run>;
  #clone?: Run;
  #isRunning = false;
  #isClosed = false;

  constructor(experiment: ExperimentInfo, timeline: Timeline, createInitialRun: () => Promise<Run>) {
    this.#experiment = experiment;
    this.#timeline = timeline;
    this.#createInitialRun = createInitialRun;
  }

  /**
   * Fills the placeholders in order of step, calling `onFill` after each. After `close` it neither calls that nor
   * rejects.
   */
  async fillPlaceholders(onFill: () => void) {
    if (this.#isRunning) return;
    this.#isRunning = true;
    try {
      this.#clone = await this.#createInitialRun();
      let { step } = await this.#clone.metrics();
      while (!this.#isClosed) {
        const placeholder = this.#timeline.findFirstPlaceholder();
        if (!placeholder) break;
        ({ step } = await this.#clone.train({ steps: placeholder.step - step }));
        await this.#clone.setTest(pickValuesByEffect(this.#experiment, placeholder.values, "test"));
        this.#timeline.fillPlaceholder(await this.#clone.snapshot());
        if (!this.#isClosed) onFill();
      }
    } catch (error) {
      if (!this.#isClosed) throw error;
    } finally {
      this.#clone?.dispose();
      this.#isRunning = false;
    }
  }

  close() {
    this.#isClosed = true;
    this.#clone?.dispose();
  }
}
