/** Values closer than this to their targets count as having arrived. */
const TOLERANCE = 1e-3;

/**
 * Moves `values` towards `targets` as a critically damped spring does, so that their velocity stays continuous however
 * often the targets change.
 */
export class Smoother {
  values = new Float32Array();
  targets: ArrayLike<number> = [];
  timeConstantMs: number;
  #velocities = new Float32Array();
  #isMoving = false;

  constructor(timeConstantMs: number) {
    this.timeConstantMs = timeConstantMs;
  }

  /** The values jump to `targets` if `isImmediate`, or if their number has changed. */
  setTargets(targets: ArrayLike<number>, isImmediate: boolean) {
    this.targets = targets;
    this.#isMoving = !isImmediate && targets.length === this.values.length;
    if (this.#isMoving) return;
    this.values = new Float32Array(targets);
    this.#velocities = new Float32Array(targets.length);
  }

  /** Advances by `durationMs`, and returns true if any value is still moving. */
  advance(durationMs: number): boolean {
    if (!this.#isMoving) return false;
    const [values, targets, velocities] = [this.values, this.targets, this.#velocities];
    const time = durationMs / this.timeConstantMs;
    const decay = Math.exp(-time);
    let isMoving = false;
    for (let index = 0; index < values.length; index++) {
      const error = values[index] - targets[index];
      const slope = velocities[index] + error;
      const newError = (error + slope * time) * decay;
      values[index] = targets[index] + newError;
      velocities[index] = (velocities[index] - slope * time) * decay;
      isMoving ||= Math.abs(newError) > TOLERANCE;
    }
    if (!isMoving) this.setTargets(targets, true);
    return isMoving;
  }
}
