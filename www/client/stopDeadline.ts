/** Leaves the page time to draw a final snapshot within 200 ms of a pause. */
const STOP_TIMEOUT_MS = 140;

/** A deadline that expires `STOP_TIMEOUT_MS` after `signal` is aborted. Without a signal it never expires. */
export class StopDeadline {
  readonly #signal?: AbortSignal;
  #timer?: ReturnType<typeof setTimeout>;
  #hasExpired = false;
  #onExpiry?: () => void;

  constructor(signal: AbortSignal | undefined) {
    this.#signal = signal;
    signal?.addEventListener("abort", this.#startTimer);
  }

  /** Resolves with whether the deadline expires before `promise` settles. One call may be pending at a time. */
  expiresBefore(promise: Promise<unknown>): Promise<boolean> {
    // `Promise.race` with a long-lived promise would retain every result until that one settled.
    return new Promise((resolve) => {
      const onSettled = () => resolve(false);
      promise.then(onSettled, onSettled);
      this.#onExpiry = () => resolve(true);
      if (this.#hasExpired) resolve(true);
    });
  }

  cancel(): void {
    clearTimeout(this.#timer);
    this.#signal?.removeEventListener("abort", this.#startTimer);
  }

  readonly #startTimer = () => {
    this.#timer = setTimeout(() => {
      this.#hasExpired = true;
      this.#onExpiry?.();
    }, STOP_TIMEOUT_MS);
  };
}
