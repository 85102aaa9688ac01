// Decodes a user's file into the form that the library takes.

import { decodeText, type InputData, type InputSpec } from "../client/index.ts";

const MAX_MEGABYTES = 200;

/**
 * Reads `file` as text or as an image, according to `input`, and returns its contents by input name: a stereo file
 * fills two inputs. Rejects if it is too large or cannot be decoded.
 */
export async function readInputFile(file: File, { name, kind }: InputSpec): Promise<Record<string, InputData>> {
  if (file.size > MAX_MEGABYTES * 1e6) throw new Error(`${file.name} is over the limit of ${MAX_MEGABYTES} MB.`);
  if (kind === "text") return { [name]: decodeText(await file.arrayBuffer()) };
  return (await import("./readPhotoFile.ts")).readPhotoFile(file, name);
}
