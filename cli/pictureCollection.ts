// Reads a directory of pictures as the input of an experiment.
import { join } from "node:path";
import type { ImageCollection } from "../www/client/index.ts";
import { decodeCollection, PICTURE_SIDE } from "../www/client/pictureFiles.ts";
import { decodeFile, isDirectory, listFiles } from "./model/imageDirectory.ts";

/** Decodes the pictures below `directory`, and lists on standard error those that cannot be read. */
export async function readPictureCollection(directory: string): Promise<ImageCollection> {
  if (!isDirectory(directory)) throw new Error(`${directory} must be a directory of pictures.`);
  const options = { side: PICTURE_SIDE, channelCount: 3 } as const;
  const { collection, skippedFiles } = await decodeCollection(listFiles(directory), {
    decodeFile: async (path) => (await decodeFile(join(directory, path), options)).data,
  }).catch((cause) => {
    throw new Error(`${directory}: ${cause.message}`, { cause });
  });
  for (const { path, reason } of skippedFiles) console.error(`Skipped ${JSON.stringify(path)}: ${reason}`);
  return collection;
}
