/** The run panicked, or its worker exited. Every later call rejects: load a saved copy to continue. */
export class Crash extends Error {
  override name = "Crash";
}

/** Returns true for a WebAssembly trap, which is how a panic in the core reaches JavaScript. */
export const isWasmTrap = (error: unknown): error is Error => (error as Error | undefined)?.name === "RuntimeError";

/** Forwards requests to a target, and rejects all pending and later ones once it has been terminated or has crashed. */
export class Supervisor<Target> {
  /**
   * Replaced by the reason for termination. Comlink retains a worker until its proxy is garbage-collected, so the proxy
   * must not stay reachable from the worker's listeners.
   */
  #target: Target | Error;
  readonly #pendingRejecters = new Set<(error: Error) => void>();
  readonly #targetName: string;
  readonly #onTerminate: (reason: Error) => void;

  /** `targetName` begins the message of a `Crash`. `onTerminate` is called once, to release the target. */
  constructor(target: Target, targetName: string, onTerminate: (reason: Error) => void) {
    this.#target = target;
    this.#targetName = targetName;
    this.#onTerminate = onTerminate;
  }

  sendRequest<T>(request: (target: Target) => Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      if (this.#target instanceof Error) return reject(this.#target);
      this.#pendingRejecters.add(reject);
      request(this.#target)
        // A trap leaves the core's memory in an undefined state.
        .then(resolve, (error) => (isWasmTrap(error) ? this.reportCrash(error.message) : reject(error)))
        .finally(() => this.#pendingRejecters.delete(reject));
    });
  }

  /** Terminates with a `Crash`, whose message ends in `cause`. */
  reportCrash(cause: string): void {
    this.terminate(new Crash(`${this.#targetName} stopped: ${cause}.`));
  }

  /** Rejects every pending and later request with `reason`. Only the first call has any effect. */
  terminate(reason: Error): void {
    if (this.#target instanceof Error) return;
    this.#target = reason;
    this.#onTerminate(reason);
    for (const reject of this.#pendingRejecters) reject(reason);
  }
}
