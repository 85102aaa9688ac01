// Writes greyscale PNG files.
import { crc32, deflateSync } from "node:zlib";

const SIGNATURE = Buffer.from("\x89PNG\r\n\x1a\n", "latin1");
const encodeIntegers = (...values) => Buffer.from(Uint32Array.from(values).buffer).swap32();

function encodeChunk(type, data) {
  const body = Buffer.concat([Buffer.from(type), data]);
  return Buffer.concat([encodeIntegers(data.length), body, encodeIntegers(crc32(body))]);
}

/** Encodes the row-major bytes `pixels`. */
export function encodePng(width, height, pixels) {
  const header = Buffer.concat([encodeIntegers(width, height), Buffer.of(8, 0, 0, 0, 0)]);
  const rows = Array.from({ length: height }, (_, row) => [0, ...pixels.slice(row * width, (row + 1) * width)]);
  const data = deflateSync(Buffer.from(rows.flat()));
  return Buffer.concat([
    SIGNATURE,
    encodeChunk("IHDR", header),
    encodeChunk("IDAT", data),
    encodeChunk("IEND", Buffer.of()),
  ]);
}
