// Lists the files that the user has picked or dropped, including those in directories.

import { hasPictureExtension, isHiddenPath, validatePictureCount } from "../client/pictureFiles.ts";
import { formatInteger } from "../common/format.ts";

export interface PictureSelection {
  /** The name of the directory or file, if one was selected. Otherwise, the number selected. */
  name: string;
  /** By relative path. If one directory was selected, the paths start below it. */
  openersByPath: Map<string, () => Promise<File>>;
}

const formatSelectionName = (names: string[]) =>
  names.length === 1 ? names[0] : `${formatInteger(names.length)} items`;

/** Lists the `files` of a file input, which may be those of one directory. */
export function listPickedFiles(files: File[]): PictureSelection {
  const directoryName = files[0].webkitRelativePath.split("/")[0];
  const getPath = (file: File) => file.webkitRelativePath.slice(directoryName.length + 1) || file.name;
  return {
    name: directoryName || formatSelectionName(files.map(({ name }) => name)),
    openersByPath: new Map(files.map((file) => [getPath(file), async () => file])),
  };
}

const isDirectoryEntry = (entry: FileSystemEntry): entry is FileSystemDirectoryEntry => entry.isDirectory;

/** Lists the pictures at or below `entries`. Rejects as soon as it has found too many. */
export async function listDroppedEntries(entries: FileSystemEntry[], signal: AbortSignal): Promise<PictureSelection> {
  const openersByPath: PictureSelection["openersByPath"] = new Map();

  async function addDirectory(directory: FileSystemDirectoryEntry, pathPrefix: string) {
    const reader = directory.createReader();
    for (;;) {
      // Each call returns only some of the entries.
      const batch = await new Promise<FileSystemEntry[]>((resolve, reject) => reader.readEntries(resolve, reject));
      signal.throwIfAborted();
      if (batch.length === 0) return;
      await addEntries(batch, pathPrefix);
    }
  }

  async function addEntries(entries: FileSystemEntry[], pathPrefix: string) {
    for (const entry of entries.filter(({ name }) => !isHiddenPath(name))) {
      const path = pathPrefix + entry.name;
      const openFile = () => new Promise<File>((...callbacks) => (entry as FileSystemFileEntry).file(...callbacks));
      if (isDirectoryEntry(entry)) await addDirectory(entry, `${path}/`);
      else if (hasPictureExtension(path)) validatePictureCount(openersByPath.set(path, openFile).size);
    }
  }

  await (entries.length === 1 && isDirectoryEntry(entries[0]) ? addDirectory(entries[0], "") : addEntries(entries, ""));
  return { name: formatSelectionName(entries.map(({ name }) => name)), openersByPath };
}
