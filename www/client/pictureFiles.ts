// Turns the files of a directory into one array of pictures, by the same rules on the page and the command line.
import { formatInteger } from "../common/format.ts";
import { Crash } from "./supervisor.ts";
import type { ImageCollection } from "./wasm/bindings/core.js";

/** The side, in pixels, at which the pictures of a collection are stored. */
export const PICTURE_SIDE = 32;
const CHANNEL_COUNT = 3;
const MAX_PICTURE_COUNT = 50_000;

/** It includes formats that may have no decoder, so that such files are listed as skipped and not ignored. */
const PICTURE_EXTENSION_PATTERN = /\.(jpe?g?|jfif|png|webp|avif|bmp|gif|hei[cf]|jxl|tiff?)$/i;

export interface SkippedFile {
  path: string;
  reason: string;
}

interface DecodeOptions {
  /** Returns the central square of the file at `path`, as `[PICTURE_SIDE, PICTURE_SIDE, 3]` bytes. */
  decodeFile(path: string, laneIndex: number): Promise<Uint8Array>;
  /** The number of concurrent calls of `decodeFile`, each with its own `laneIndex`. */
  laneCount?: number;
  signal?: AbortSignal;
  onProgress?(finishedCount: number, totalCount: number): void;
}

/**
 * Returns true if `path`, which is relative and has `/` as its separator, includes a name that the operating system or
 * an archiver keeps for itself.
 */
export const isHiddenPath = (path: string) => /(^|\/)(\.|(__MACOSX|@eaDir)(\/|$))/.test(path);

export const hasPictureExtension = (path: string) => PICTURE_EXTENSION_PATTERN.test(path);

export function validatePictureCount(count: number): void {
  if (count <= MAX_PICTURE_COUNT) return;
  throw new Error(`It has more than ${formatInteger(MAX_PICTURE_COUNT)} pictures, which is the limit.`);
}

/** Sorts `paths` so that "2.png" precedes "10.png". Unlike a collator's order, this is the same on every platform. */
export function sortPaths(paths: string[]): string[] {
  const padNumbers = (path: string) => path.replaceAll(/\d+/g, (digits) => digits.padStart(20, "0"));
  const entries = paths.map((path) => ({ path, key: `${padNumbers(path.normalize().toLowerCase())}\0${path}` }));
  return entries.sort((a, b) => Number(a.key > b.key) - Number(a.key < b.key)).map(({ path }) => path);
}

/** Returns the name of the directory that holds `path`, or "" for a file at the top level. */
export const getDirectoryName = (path: string) => path.normalize().split("/").at(-2) ?? "";

/**
 * Decodes the pictures among `allPaths`, in sorted order, and labels each with its directory's name. Rejects before
 * decoding any if there are none or too many.
 */
export async function decodeCollection(
  allPaths: string[],
  { decodeFile, laneCount = 1, signal, onProgress }: DecodeOptions,
): Promise<{ collection: ImageCollection; skippedFiles: SkippedFile[] }> {
  const picturePaths = allPaths.filter((path) => hasPictureExtension(path) && !isHiddenPath(path));
  validatePictureCount(picturePaths.length);
  if (picturePaths.length === 0) throw new Error("It has no JPEG, PNG or WebP picture.");
  const paths = sortPaths(picturePaths);
  const byteCount = PICTURE_SIDE ** 2 * CHANNEL_COUNT;
  const data = new Uint8Array(paths.length * byteCount);
  const reasonsByPath = new Map<string, string>();
  let finishedCount = 0;
  // All lanes share this iterator, so each file is taken once.
  const queue = paths.entries();

  async function consumeQueue(laneIndex: number) {
    for (const [index, path] of queue) {
      try {
        data.set(await decodeFile(path, laneIndex), index * byteCount);
      } catch (error) {
        if (error instanceof Crash) throw error;
        reasonsByPath.set(path, (error as Error).message);
      }
      signal?.throwIfAborted();
      onProgress?.(++finishedCount, paths.length);
    }
  }
  await Promise.all(Array.from({ length: laneCount }, (_, laneIndex) => consumeQueue(laneIndex)));

  const names: string[] = [];
  const skippedFiles: SkippedFile[] = [];
  for (const [index, path] of paths.entries()) {
    const reason = reasonsByPath.get(path);
    if (reason === undefined) {
      data.copyWithin(names.length * byteCount, index * byteCount, (index + 1) * byteCount);
      names.push(path);
    } else skippedFiles.push({ path, reason });
  }
  const labels = names.map(getDirectoryName);
  const collection = {
    side: PICTURE_SIDE,
    channelCount: CHANNEL_COUNT,
    data: data.subarray(0, names.length * byteCount),
    names,
    labels: labels.some(Boolean) ? labels : [],
  };
  return { collection, skippedFiles };
}
