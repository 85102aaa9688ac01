import type { Snapshot } from "../client/index.ts";
import { computeSum } from "../common/math.ts";
import type { ParamValues } from "./parameters.ts";

export interface TimelineEntry {
  step: number;
  /** Absent in a placeholder, which stands for a step that training passed without taking a snapshot. */
  snapshot?: Snapshot;
  /** The parameter values at the time. Test parameters may have changed since. */
  values: ParamValues;
}

/** The minimum entry count for a whole schedule. They are evenly spaced in √step, since most learning is early. */
const MIN_ENTRY_COUNT = 20;
const MAX_ENTRY_COUNT = 120;
const MAX_BYTE_COUNT = 32e6;

/** Returns the steps that `MIN_ENTRY_COUNT` requires strictly between `startStep` and `endStep`. */
function listRequiredSteps(startStep: number, endStep: number, totalSteps: number): number[] {
  const count = Math.min(MAX_ENTRY_COUNT, MIN_ENTRY_COUNT * Math.sqrt(endStep / totalSteps));
  const steps = Array.from({ length: count }, (_, index) =>
    Math.round(totalSteps * ((index + 1) / MIN_ENTRY_COUNT) ** 2),
  );
  return [...new Set(steps)].filter((step) => step > startStep && step < endStep);
}

/** Estimates the memory that `value` takes, which must be plain data. */
function estimateByteCount(value: unknown): number {
  if (typeof value === "string") return 16 + value.length;
  if (typeof value !== "object" || value === null) return 8;
  if (ArrayBuffer.isView(value)) return 96 + value.byteLength;
  if (Array.isArray(value) && typeof value[0] === "number") return 32 + 8 * value.length;
  return 32 + computeSum(Object.values(value).map(estimateByteCount));
}

/** A bounded history of one run's snapshots, in order of step, to which the page can be rewound. */
export class Timeline {
  #entries: (TimelineEntry & { byteCount: number })[];

  /** Begins with a placeholder for each of `steps`. */
  constructor(steps: number[] = [], values: ParamValues = {}) {
    this.#entries = steps.map((step) => ({ step, values, byteCount: 0 }));
  }

  get steps(): number[] {
    return this.#entries.map(({ step }) => step);
  }

  /** Appends `snapshot`, after placeholders for the steps that it skipped. It replaces entries at its step or later. */
  addSnapshot(snapshot: Snapshot, values: ParamValues) {
    const { step, total: totalSteps } = snapshot;
    this.#entries = this.#entries.filter((entry) => entry.step < step);
    const skippedSteps = listRequiredSteps(this.#entries.at(-1)?.step ?? step, step, totalSteps);
    // A single skipped step is close enough to the snapshots on either side.
    if (skippedSteps.length > 1) this.#entries.push(...skippedSteps.map((step) => ({ step, values, byteCount: 0 })));
    this.#entries.push({ step, snapshot, values, byteCount: estimateByteCount(snapshot) });
    this.#evictExcessEntries();
  }

  /** Returns the entry at `step`, unless it is the last entry, which is the current state. */
  findPastEntryAtStep(step: number): TimelineEntry | undefined {
    return this.#entries.slice(0, -1).find((entry) => entry.step === step);
  }

  findFirstPlaceholder(): TimelineEntry | undefined {
    return this.#entries.find(({ snapshot }) => !snapshot);
  }

  /** Stores `snapshot` in the entry at its step, if that still exists. */
  fillPlaceholder(snapshot: Snapshot) {
    const entry = this.#entries.find(({ step }) => step === snapshot.step);
    if (entry) Object.assign(entry, { snapshot, byteCount: estimateByteCount(snapshot) });
    this.#evictExcessEntries();
  }

  removePlaceholders() {
    this.#entries = this.#entries.filter(({ snapshot }) => snapshot);
  }

  #evictExcessEntries() {
    while (this.#entries.length > 2 && this.#isOverCapacity()) this.#entries.splice(this.#findEvictionIndex(), 1);
  }

  #isOverCapacity() {
    const totalByteCount = computeSum(this.#entries.map(({ byteCount }) => byteCount));
    return this.#entries.length > MAX_ENTRY_COUNT || totalByteCount > MAX_BYTE_COUNT;
  }

  /** Returns the index of the entry, neither first nor last, whose removal leaves the smallest gap in √step. */
  #findEvictionIndex(): number {
    const positions = this.steps.map(Math.sqrt);
    const gaps = positions.slice(2).map((nextPosition, index) => nextPosition - positions[index]);
    return 1 + gaps.indexOf(Math.min(...gaps));
  }
}
