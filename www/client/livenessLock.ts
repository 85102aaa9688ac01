// Detects that the browser has killed a worker. That fires no event, but it does release the worker's resources: a Web
// Lock, or over plain HTTP, which has no locks, an IndexedDB connection. Neither needs the worker to be idle, so a slow
// step is never mistaken for an exit. If storage is denied too, only a timeout detects the exit.

import { sleep, waitWithTimeout } from "../common/timeout.ts";

const NAME_PREFIX = "coherence-worker-";
/** A browser may close a live worker's connection, as when it freezes a tab. The worker then has this long to reply. */
const PING_TIMEOUT_SECONDS = 10;
/** Applies to a worker that holds no resource. The slowest valid step or initialisation takes a few seconds. */
const RESPONSE_TIMEOUT_SECONDS = 60;
/** Prevents a busy loop in a browser that refuses or closes every database. */
const RETRY_DELAY_MS = 1000;

/** A named resource that a worker holds until it exits. */
export interface LivenessLock {
  name: string;
  kind: "webLock" | "database";
}

/** Referenced here, because garbage collection closes a connection. */
let connection: IDBDatabase | undefined;
let hasDeletedStaleDatabases = false;

/** Call in the worker. Resolves with `undefined` if the browser allows neither kind of lock. */
export function acquireLivenessLock(): Promise<LivenessLock | undefined> {
  const lock: LivenessLock = { name: NAME_PREFIX + Math.random(), kind: navigator.locks ? "webLock" : "database" };
  return new Promise<LivenessLock>((resolve, reject) => {
    if (lock.kind === "webLock") {
      // The callback's promise never settles, so the lock is never released.
      navigator.locks.request(lock.name, () => new Promise(() => resolve(lock))).catch(reject);
      return;
    }
    connection?.close();
    const request = indexedDB.open(lock.name);
    request.onerror = reject;
    request.onsuccess = () => {
      connection = request.result;
      resolve(lock);
    };
  }).catch(() => undefined);
}

/**
 * Call in the page, with functions that call the worker. Resolves when it has exited; rejects if `acquireLock` does.
 */
export async function waitForWorkerExit(
  acquireLock: typeof acquireLivenessLock,
  pingWorker: () => Promise<unknown>,
): Promise<void> {
  for (;;) {
    const pendingLock = acquireLock();
    if (!(await waitWithTimeout(pendingLock, RESPONSE_TIMEOUT_SECONDS))) return;
    const lock = await pendingLock;
    if (lock?.kind === "webLock") return navigator.locks.request(lock.name, () => {});
    if (lock) {
      await waitForDatabaseClose(lock.name);
      if (!(await waitWithTimeout(pingWorker(), PING_TIMEOUT_SECONDS))) return;
    }
    await sleep(RETRY_DELAY_MS);
  }
}

/** Deletes the database `name`, which completes only when it has no open connection. */
function waitForDatabaseClose(name: string): Promise<unknown> {
  if (!hasDeletedStaleDatabases) deleteStaleDatabases().catch(() => {});
  return new Promise((resolve) =>
    Object.assign(indexedDB.deleteDatabase(name), { onsuccess: resolve, onerror: resolve }),
  );
}

/** Deletes the databases that closed tabs left. That of a live worker remains for as long as its connection is open. */
async function deleteStaleDatabases() {
  hasDeletedStaleDatabases = true;
  for (const { name } of await indexedDB.databases()) {
    if (name?.startsWith(NAME_PREFIX)) indexedDB.deleteDatabase(name);
  }
}
