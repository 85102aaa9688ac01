// The files that the user has loaded into an experiment.

import type { InputData, InputDataByName, InputKind, InputSpec } from "../client/index.ts";

/** Stored in IndexedDB as it is, so its field names must not change. */
interface LoadedFile {
  kind: InputKind;
  fileName: string;
  datum: InputData;
}

/** Files by input name. It is immutable, so its identity tells whether the data has changed. */
export type LoadedFiles = Record<string, LoadedFile>;

/** One shared object, because files are compared by identity. */
export const NO_FILES: LoadedFiles = {};

const formatImageSize = (data: InputData) =>
  typeof data === "object" && "width" in data ? `${data.width} x ${data.height}` : "";

/**
 * Returns `files` plus one whose `contents` fill some of `inputs`. A single image and an image pair are alternatives, so
 * each replaces the other. An image whose size differs from that of a complete pair begins a new pair.
 */
export function addFile(
  files: LoadedFiles,
  inputs: InputSpec[],
  fileName: string,
  contents: Record<string, InputData>,
): LoadedFiles {
  const newEntries = inputs
    .filter(({ name }) => name in contents)
    .map(({ name, kind }): [string, LoadedFile] => [name, { kind, fileName, datum: contents[name] }]);
  if (newEntries.length === 0) return files;
  const [, { kind, datum }] = newEntries[0];
  const canPairWith = (other: LoadedFile) =>
    hasIncompletePair(files) || formatImageSize(other.datum) === formatImageSize(datum);
  const isCompatible = (other: LoadedFile) =>
    other.kind === "text" || kind === "text" || (other.kind === kind && canPairWith(other));
  const keptEntries = Object.entries(files).filter(([, file]) => isCompatible(file));
  return Object.fromEntries([...keptEntries, ...newEntries]);
}

/** Returns `files` without those of `inputs`. */
export function removeFiles(files: LoadedFiles, inputs: InputSpec[]): LoadedFiles {
  return Object.fromEntries(Object.entries(files).filter(([name]) => inputs.every((input) => input.name !== name)));
}

export const hasFiles = (files: LoadedFiles) => Object.keys(files).length > 0;

export const getFileNames = (files: LoadedFiles) => Object.values(files).map(({ fileName }) => fileName);

/** Returns true if exactly one image of a pair is loaded. */
export const hasIncompletePair = (files: LoadedFiles) =>
  Object.values(files).filter(({ kind }) => kind === "pairedPicture").length === 1;

/** Returns the `data` option of `createRun`. */
export const getInputData = (files: LoadedFiles): InputDataByName =>
  Object.fromEntries(Object.entries(files).map(([name, file]) => [name, file.datum]));

/** Returns the `data` option of `loadRun`: the pictures and the frames, which checkpoints leave out. */
export const getCheckpointData = (files: LoadedFiles) =>
  getInputData(
    Object.fromEntries(Object.entries(files).filter(([, { kind }]) => kind === "pictures" || kind === "clips")),
  );
