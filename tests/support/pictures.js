// Writes directories of small pictures.
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { crc32, deflateSync } from "node:zlib";

export const PICTURES_PER_CLASS = 20;

function encodeChunk(type, contents) {
  const chunk = Buffer.concat([Buffer.alloc(4), Buffer.from(type), contents, Buffer.alloc(4)]);
  chunk.writeUInt32BE(contents.length);
  chunk.writeUInt32BE(crc32(chunk.subarray(4, -4)), chunk.length - 4);
  return chunk;
}

/** Returns a PNG file. `getPixel(x, y)` returns `[red, green, blue, alpha]`. */
export function encodePng(width, height, getPixel) {
  const header = Buffer.from([...Array(8), 8, 6, 0, 0, 0]);
  header.writeUInt32BE(width);
  header.writeUInt32BE(height, 4);
  const encodeRow = (_, y) => Buffer.from([0, ...Array.from({ length: width }, (_, x) => getPixel(x, y)).flat()]);
  return Buffer.concat([
    Buffer.from("\x89PNG\r\n\x1a\n", "latin1"),
    encodeChunk("IHDR", header),
    encodeChunk("IDAT", deflateSync(Buffer.concat(Array.from({ length: height }, encodeRow)))),
    encodeChunk("IEND", Buffer.alloc(0)),
  ]);
}

/** The pictures that `writePictureDirectory` writes, in the order in which they are to be read. */
export const PICTURE_PATHS = ["bars", "more/Posts"].flatMap((directory) =>
  Array.from({ length: PICTURES_PER_CLASS }, (_, index) => `${directory}/${index + 1}.${index % 2 ? "PNG" : "png"}`),
);

/** Writes `PICTURE_PATHS` below `directory`, with one damaged picture and three files that are to be ignored. */
export function writePictureDirectory(directory) {
  const pictures = PICTURE_PATHS.map((path, index) => {
    const isInStripe = (x, y) => ((index < PICTURES_PER_CLASS ? y : x) + index) % 14 < 5;
    return [path, encodePng(40 + index, 45, (x, y) => [200, 5 * index, 40, isInStripe(x, y) ? 255 : 0])];
  });
  const otherPaths = ["bars/damaged.jpg", "notes.txt", "bars/._1.png", ".cache/1.png"];
  for (const [path, contents] of [...pictures, ...otherPaths.map((path) => [path, "not a picture"])]) {
    mkdirSync(dirname(join(directory, path)), { recursive: true });
    writeFileSync(join(directory, path), contents);
  }
  return directory;
}
