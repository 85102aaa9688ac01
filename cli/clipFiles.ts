// Reads .npy files of frames as the input of an experiment.
import { readFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { type Clip, joinClips } from "../www/client/clips.ts";
import { convertToClips } from "../www/client/frameArrays.ts";
import type { ImageCollection } from "../www/client/index.ts";
import { runOperation } from "../www/client/operations.ts";
import { isDirectory, listFiles } from "./model/imageDirectory.ts";

/** Reads `path`, which is one clip's .npy file or a directory of such files. */
export async function readClipFiles(path: string): Promise<ImageCollection> {
  const isNpyName = (name: string) => /\.npy$/i.test(name);
  const paths = isDirectory(path)
    ? listFiles(path)
        .filter(isNpyName)
        .map((name) => join(path, name))
    : [path];
  if (paths.length === 0) throw new Error(`${path} has no .npy file.`);
  const clips: Clip[] = [];
  for (const clipPath of paths) {
    const bytes = await readFile(clipPath);
    try {
      const [clip] = await convertToClips("frames", await runOperation("readNpy", { bytes }));
      clips.push({ ...clip, name: basename(clipPath) });
    } catch (cause) {
      throw new Error(`${clipPath}: ${(cause as Error).message}`, { cause });
    }
  }
  return joinClips(clips);
}
