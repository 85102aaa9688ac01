// Stores large values, checkpoints and loaded files, in IndexedDB. Each has a unique key, so no tab overwrites
// another's.

import { storageNamespace } from "../common/browsingContext.ts";
import { waitWithTimeout } from "../common/timeout.ts";

const OBJECT_STORE_NAME = "work";
/**
 * Retention period of entries (14 days). They are not deleted on unload, because the browser can restore a closed tab.
 */
const RETENTION_MS = 14 * 24 * 3600 * 1000;
/** Some browsers never complete an open request, and a frozen tab can block the transactions of others. */
const TRANSACTION_TIMEOUT_SECONDS = 10;

const EXPIRY_INTERVAL_MS = 3600 * 1000;

/**
 * Keys sort by creation time, so that one range covers all expired entries. A key that extends another is its
 * descendant, and expires and is deleted with it.
 */
export type BlobKey = [creationTimeMs: number, ...randomNumbers: number[]];

export const createBlobKey = (parentKey: BlobKey = [Date.now()]): BlobKey => [...parentKey, Math.random()];

export const areKeysEqual = (a?: BlobKey, b?: BlobKey) => String(a) === String(b);

/** The values that IndexedDB has not accepted yet, so that runs can be restored even without it. */
const unwrittenValues = new Map<string, unknown>();
let databasePromise: Promise<IDBDatabase> | undefined;

type StoreOperation<T> = (store: IDBObjectStore) => IDBRequest<T>;

function openDatabase(): Promise<IDBDatabase> {
  return new Promise((resolve, reject) => {
    const request = indexedDB.open(storageNamespace);
    request.onupgradeneeded = () => request.result.createObjectStore(OBJECT_STORE_NAME);
    request.onerror = () => reject(request.error);
    request.onsuccess = () => {
      // An open connection would block the deletion of the database.
      request.result.onversionchange = () => {
        request.result.close();
        databasePromise = undefined;
      };
      resolve(request.result);
    };
  });
}

/** Commits explicitly, so that a page which is closed or frozen before the result arrives blocks no other. */
function runTransaction<T>(database: IDBDatabase, operation: StoreOperation<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const transaction = database.transaction(OBJECT_STORE_NAME, "readwrite");
    const request = operation(transaction.objectStore(OBJECT_STORE_NAME));
    transaction.commit();
    transaction.oncomplete = () => resolve(request.result);
    transaction.onabort = () => reject(transaction.error);
  });
}

/** Opens the database if necessary, and runs `operation` with a timeout. */
async function runOperation<T>(operation: StoreOperation<T>): Promise<T> {
  databasePromise ??= openDatabase();
  try {
    const result = databasePromise.then((database) => runTransaction(database, operation));
    if (!(await waitWithTimeout(result, TRANSACTION_TIMEOUT_SECONDS))) {
      throw new Error(`IndexedDB did not respond within ${TRANSACTION_TIMEOUT_SECONDS} seconds.`);
    }
    return await result;
  } catch (error) {
    // A browser may close the connection of a frozen tab, so the next operation reconnects.
    databasePromise = undefined;
    throw error;
  }
}

/** Deletes the expired entries of all tabs, now and every hour. */
export function scheduleBlobExpiry() {
  const deleteExpiredEntries = () =>
    runOperation((store) => store.delete(IDBKeyRange.upperBound([Date.now() - RETENTION_MS]))).catch(() => {});
  deleteExpiredEntries();
  setInterval(deleteExpiredEntries, EXPIRY_INTERVAL_MS);
}

export const blobStore = {
  /** Rejects if IndexedDB fails. The value then stays in memory. */
  async put(key: BlobKey, value: unknown) {
    unwrittenValues.set(String(key), value);
    await runOperation((store) => store.put(value, key));
    if (unwrittenValues.get(String(key)) === value) unwrittenValues.delete(String(key));
  },

  /** Resolves with `undefined` if there is no such entry or IndexedDB fails. */
  async get<T>(key?: BlobKey): Promise<T | undefined> {
    if (!key) return undefined;
    return (unwrittenValues.get(String(key)) as T) ?? runOperation((store) => store.get(key)).catch(() => undefined);
  },

  /** Deletes the entry at `key` and its descendants. */
  delete(key: BlobKey) {
    for (const unwrittenKey of unwrittenValues.keys()) {
      if (`${unwrittenKey},`.startsWith(`${key},`)) unwrittenValues.delete(unwrittenKey);
    }
    runOperation((store) => store.delete(IDBKeyRange.bound(key, [...key, Number.POSITIVE_INFINITY]))).catch(() => {});
  },
};
