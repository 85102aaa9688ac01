/** Decodes a user's text file. Throws unless it is UTF-8, since any other encoding would be misread silently. */
export function decodeText(bytes: Uint8Array | ArrayBuffer): string {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch (cause) {
    if (!(cause instanceof TypeError)) throw cause;
    throw new Error(
      'The file is not UTF-8 text. It may be Windows-1252, UTF-16 or a workbook: save it as "CSV UTF-8" or UTF-8 text.',
      { cause },
    );
  }
}
