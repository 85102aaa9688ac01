// How a `Run` reaches its `RunQueue`. The library's declarations include this file, so it imports no package's types.
import type { RunQueue } from "./runQueue.ts";

/** The public methods of a `RunQueue`, or of a proxy for one. */
export type RunQueueApi = Pick<RunQueue, keyof RunQueue>;

export type RunRequest<T> = (queue: RunQueueApi) => Promise<T>;

export interface RunTransport {
  /** Rejects if the run is closed or crashes before `request` settles, so that no caller hangs. */
  sendRequest<T>(request: RunRequest<T>): Promise<T>;
  close(): void;
}
