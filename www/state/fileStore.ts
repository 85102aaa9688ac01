// Stores sets of loaded files. A set's key is its identity across reloads.

import { type BlobKey, blobStore, createBlobKey } from "../storage/blobStore.ts";
import { hasFiles, type LoadedFiles, NO_FILES } from "./loadedFiles.ts";

const keysByFiles = new WeakMap<LoadedFiles, BlobKey>();
/** Weak, because the files may be large. */
const filesByKey = new Map<string, WeakRef<LoadedFiles>>();

function registerFiles(files: LoadedFiles, key: BlobKey) {
  keysByFiles.set(files, key);
  filesByKey.set(String(key), new WeakRef(files));
}

/** Returns the key of `files`, which is assigned on first use, or `undefined` if there are no files. */
export function getFilesKey(files: LoadedFiles): BlobKey | undefined {
  if (hasFiles(files) && !keysByFiles.has(files)) registerFiles(files, createBlobKey());
  return keysByFiles.get(files);
}

/** The inverse of `getFilesKey`. Resolves with `undefined` if the browser no longer has the files. */
export async function readStoredFiles(key?: BlobKey): Promise<LoadedFiles | undefined> {
  if (!key) return NO_FILES;
  const files = filesByKey.get(String(key))?.deref() ?? (await blobStore.get<LoadedFiles>(key));
  if (files) registerFiles(files, key);
  return files;
}
