import type { Run } from "../client/index.ts";
import { loadCheckpoint, type RunFactory } from "./runConfig.ts";

const MIN_SAVE_INTERVAL_MS = 1000;
/** The interval grows so that saving takes at most about this fraction of the time. */
const MAX_SAVE_TIME_FRACTION = 0.05;

/** The latest saved state of a run. It is held outside its worker, so it survives a crash. */
export class Checkpoints {
  readonly #factory: RunFactory;
  readonly #onSave: (savedBytes: Uint8Array, step: number) => void;
  #latest?: { step: number; saved: Uint8Array };
  #nextSaveTimeMs = performance.now() + MIN_SAVE_INTERVAL_MS;

  constructor(factory: RunFactory, onSave: (savedBytes: Uint8Array, step: number) => void) {
    this.#factory = factory;
    this.#onSave = onSave;
  }

  /** Never rejects. A failed save keeps the previous checkpoint, and the run's next command reports the error. */
  async saveLatest(run: Run) {
    const startTimeMs = performance.now();
    this.#nextSaveTimeMs = Number.POSITIVE_INFINITY;
    const checkpoint = await run.checkpoint().catch(() => undefined);
    if (checkpoint && checkpoint.step !== this.#latest?.step) {
      this.#latest = checkpoint;
      this.#onSave(checkpoint.saved, checkpoint.step);
    }
    const durationMs = performance.now() - startTimeMs;
    this.#nextSaveTimeMs = startTimeMs + Math.max(MIN_SAVE_INTERVAL_MS, durationMs / MAX_SAVE_TIME_FRACTION);
  }

  saveLatestIfDue(run: Run) {
    if (performance.now() >= this.#nextSaveTimeMs) this.saveLatest(run);
  }

  /** Creates a run in the latest saved state, or from its factory if none has been saved. */
  restoreLatest(): Promise<Run> {
    const { backend, files, createRun } = this.#factory;
    return this.#latest ? loadCheckpoint(this.#latest.saved, files, backend) : createRun();
  }
}
