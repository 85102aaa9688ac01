// Writes a command's output files, so that no input and no earlier result is lost.
import { randomUUID } from "node:crypto";
import fs from "node:fs";
import { dirname } from "node:path";

export interface OverwriteRules {
  canOverwrite: boolean;
  /** Files that must not be overwritten in any case. */
  inputPaths: string[];
}

/** The contents of a file, in consecutive parts. */
export type FileParts = Iterable<string | Uint8Array>;

/** Throws if the file `path` cannot or must not be written. It changes nothing. */
export function validateOutputPath(path: string, { canOverwrite, inputPaths }: OverwriteRules): void {
  const stats = fs.statSync(path, { bigint: true, throwIfNoEntry: false });
  if (!stats) validateOutputDirectory(dirname(path));
  if (stats?.isDirectory()) throw new Error(`--out ${path} is a directory.`);
  if (!stats?.isFile()) return;
  for (const inputPath of inputPaths) {
    const { dev, ino } = fs.statSync(inputPath, { bigint: true });
    if (dev === stats.dev && ino === stats.ino)
      throw new Error(`--out ${path} would overwrite the input ${inputPath}.`);
  }
  if (!canOverwrite)
    throw new Error(`--out ${path} already exists. Choose another name, or add --force to replace it.`);
  fs.accessSync(path, fs.constants.W_OK);
}

/** Throws unless `directory` is writable or can be created. */
function validateOutputDirectory(directory: string): void {
  const stats = fs.statSync(directory, { throwIfNoEntry: false });
  if (stats?.isDirectory()) fs.accessSync(directory, fs.constants.W_OK);
  else if (!stats && dirname(directory) !== directory) validateOutputDirectory(dirname(directory));
  else throw new Error(`--out cannot write into ${directory}, which is not a directory.`);
}

function writeParts(path: string, parts: FileParts, flag: string, mode?: number): void {
  const descriptor = fs.openSync(path, flag, mode);
  try {
    for (const part of parts) fs.writeFileSync(descriptor, part);
  } finally {
    fs.closeSync(descriptor);
  }
}

/** Creates or replaces the file `path`. A rename is atomic, so it is complete whenever the process is killed. */
export function writeOutputFile(path: string, parts: FileParts): void {
  const stats = fs.statSync(path, { throwIfNoEntry: false });
  if (stats && !stats.isFile()) {
    // A device or a pipe must not be replaced.
    writeParts(path, parts, "w");
    return;
  }
  const targetPath = stats ? fs.realpathSync(path) : path;
  const temporaryPath = `${targetPath}.${randomUUID().slice(0, 8)}.tmp`;
  fs.mkdirSync(dirname(targetPath), { recursive: true });
  try {
    writeParts(temporaryPath, parts, "wx", stats?.mode);
    fs.renameSync(temporaryPath, targetPath);
  } finally {
    fs.rmSync(temporaryPath, { force: true });
  }
}
