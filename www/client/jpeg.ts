// The structure of JPEG files, and of MPO files, which are several JPEG images one after another.

const END_OF_IMAGE_MARKER = 0xd9;
/** Enough to hold the metadata that identifies a gain map. */
const METADATA_BYTE_COUNT = 65_536;

export const isJpeg = (bytes: Uint8Array) => bytes[0] === 0xff && bytes[1] === 0xd8 && bytes[2] === 0xff;

/** Returns the byte count of the JPEG image at the start of `bytes`, or `undefined` if it is truncated. */
export function findJpegEnd(bytes: Uint8Array): number | undefined {
  for (let offset = bytes.indexOf(0xff); offset >= 0; offset = bytes.indexOf(0xff, offset + 1)) {
    const marker = bytes[offset + 1];
    if (marker === END_OF_IMAGE_MARKER) return offset + 2;
    // A segment is skipped whole, since it may hold a thumbnail. Stuffing, padding and restarts have no length.
    const hasLength = marker >= 0xc0 && marker < 0xff && (marker < 0xd0 || marker > END_OF_IMAGE_MARKER);
    if (hasLength) offset += 1 + ((bytes[offset + 2] << 8) | bytes[offset + 3]);
  }
  return undefined;
}

/** Yields the JPEG images that follow the first in `bytes`, except HDR gain maps, which phones append. */
export function* iterateAppendedJpegs(bytes: Uint8Array): Generator<Uint8Array> {
  let remainingBytes = bytes;
  while (isJpeg(remainingBytes)) {
    const end = findJpegEnd(remainingBytes) ?? remainingBytes.length;
    const jpeg = remainingBytes.subarray(0, end);
    const metadata = new TextDecoder().decode(jpeg.subarray(0, METADATA_BYTE_COUNT));
    if (remainingBytes !== bytes && !/hdrgm:|HDRGainMap|iso:ts:21496/.test(metadata)) yield jpeg;
    remainingBytes = remainingBytes.subarray(end);
    remainingBytes = remainingBytes.subarray(remainingBytes.findIndex((byte) => byte !== 0));
  }
}
