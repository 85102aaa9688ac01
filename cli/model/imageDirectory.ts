// Reads a directory of pictures as one array of images.
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join, sep } from "node:path";
import { type CoreArray, type DecodeImageOptions, decodeImage } from "../../www/client/index.ts";
import { getDirectoryName, hasPictureExtension, isHiddenPath, sortPaths } from "../../www/client/pictureFiles.ts";
import { formatRowsAsCsv } from "../../www/common/csv.ts";
import { clearProgressBar, drawProgressBar, formatCount } from "../terminal.ts";
import type { Source } from "./source.ts";

const MAX_FILE_COUNT = 200_000;
const MAX_ARRAY_MEGABYTES = 1000;
const DEFAULT_SIDE = 32;
/** The number of pictures from whose sizes the side is chosen. */
const PROBED_PICTURE_COUNT = 8;

export const isDirectory = (path: string) => statSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;

/** Returns the relative paths of the files below `directory`, in natural order. Hidden files are left out. */
export function listFiles(directory: string): string[] {
  const names = readdirSync(directory, { recursive: true, encoding: "utf8" })
    .map((name) => name.replaceAll(sep, "/"))
    .filter((name) => !isHiddenPath(name) && !isDirectory(join(directory, name)));
  if (names.length > MAX_FILE_COUNT) {
    throw new Error(`${directory} has ${formatCount(names.length, "file")}, and the limit is ${MAX_FILE_COUNT}.`);
  }
  return sortPaths(names);
}

export async function decodeFile(path: string, options?: DecodeImageOptions) {
  // Reading a pipe would block.
  if (!statSync(path).isFile()) throw new Error("It is not a regular file.");
  return decodeImage(readFileSync(path), options);
}

/** Returns `DEFAULT_SIDE`, or less if the pictures are smaller, since enlarging them would only cost time. */
async function chooseSide(paths: string[]): Promise<number> {
  const picturePaths = paths.filter(hasPictureExtension);
  let side = 0;
  for (let index = 0; index < picturePaths.length && side < DEFAULT_SIDE;) {
    const image = await decodeFile(picturePaths[index]).catch(() => undefined);
    if (image) side = Math.max(side, Math.min(image.width, image.height));
    index += Math.ceil(picturePaths.length / PROBED_PICTURE_COUNT);
  }
  return Math.min(side || DEFAULT_SIDE, DEFAULT_SIDE);
}

/** Returns RGB `images` with one channel if every pixel is grey. */
function dropUnusedColour(images: CoreArray): CoreArray {
  const { data, shape } = images;
  for (let index = 0; index < data.length; index += 3) {
    if (data[index] !== data[index + 1] || data[index] !== data[index + 2]) return images;
  }
  return { data: new Uint8Array(data.length / 3).map((_, index) => data[3 * index]), shape: shape.with(3, 1) };
}

/** Numbers the distinct names of the pictures' own directories. A picture at the top level has no class: -1. */
function listClassIndices(names: string[]): number[] {
  const classNames = names.map(getDirectoryName);
  const indicesByName = new Map([...new Set(classNames.filter(Boolean))].map((name, index) => [name, index]));
  return classNames.map((name) => indicesByName.get(name) ?? -1);
}

/**
 * Decodes the central square of every picture below `directory`, and lists the files that cannot be read. The side and
 * the channel count that `options` leave open are chosen from the pictures.
 */
export async function readImageDirectory(directory: string, options: DecodeImageOptions): Promise<Source> {
  const allNames = listFiles(directory);
  const { side = await chooseSide(allNames.map((name) => join(directory, name))), channelCount = 3 } = options;
  const byteCount = side * side * channelCount;
  if (allNames.length * byteCount > MAX_ARRAY_MEGABYTES * 1e6) {
    throw new Error(
      `${allNames.length} pictures of ${side} x ${side} are over the limit of ${MAX_ARRAY_MEGABYTES} MB.`,
    );
  }
  const data = new Uint8Array(allNames.length * byteCount);
  const names: string[] = [];
  const failures: string[] = [];
  for (const [index, name] of allNames.entries()) {
    if (index % 20 === 0) drawProgressBar(index / allNames.length, `reading file ${index + 1} of ${allNames.length}`);
    try {
      data.set((await decodeFile(join(directory, name), { side, channelCount })).data, names.length * byteCount);
      names.push(name);
    } catch (error) {
      failures.push(`  Skipped ${name}: ${(error as Error).message.replace(/^Invalid input: /, "")}`);
    }
  }
  clearProgressBar();
  if (names.length === 0) throw new Error(`${directory} has no readable JPEG, PNG or WebP picture.`);

  const images = { data: data.subarray(0, names.length * byteCount), shape: [names.length, side, side, channelCount] };
  const array = options.channelCount ? images : dropUnusedColour(images);
  const colourName = array.shape[3] === 1 ? "greyscale" : "colour";
  const records = names.map((name, exampleIndex) => ({
    text: formatRowsAsCsv([[name]]).slice(0, -"\r\n".length),
    exampleIndex,
  }));
  return {
    paths: names.map((name) => join(directory, name)),
    views: [{ array }],
    description: [
      `${directory}: ${formatCount(names.length, "picture")}, read as ${side} x ${side} ${colourName}.`,
      ...failures,
    ],
    labelRecords: async () => ({ header: ["file"], records }),
    classIndices: listClassIndices(names),
  };
}
