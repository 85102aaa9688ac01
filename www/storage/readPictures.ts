// Decodes a selection of the user's pictures in workers.

import { wrap } from "comlink";
import { decodeCollection, PICTURE_SIDE } from "../client/pictureFiles.ts";
import { Supervisor } from "../client/supervisor.ts";
import { clamp } from "../common/math.ts";
import { decodeSquare } from "./decodeSquare.ts";
import type { PictureSelection } from "./pictureSelection.ts";

/** Each holds one picture at full size, which takes 200 MB at 48 megapixels. */
const MAX_DECODER_COUNT = 4;
const MAX_FILE_MEGABYTES = 200;

type Decoder = Supervisor<{ decodeSquare: typeof decodeSquare }>;

function startDecoder(): Decoder {
  const name = "The picture decoder";
  // A sandboxed iframe has an opaque origin, and so may not start a worker from any URL.
  if (origin === "null") return new Supervisor({ decodeSquare }, name, () => {});
  const worker = new Worker(new URL("./pictureWorker.ts", import.meta.url), { type: "module" });
  const decoder: Decoder = new Supervisor(wrap(worker), name, () => worker.terminate());
  worker.addEventListener("error", (event) => {
    event.preventDefault();
    decoder.reportCrash(event.message ?? "it did not load");
  });
  return decoder;
}

/** Resolves with the selection's collection and the files that could not be read. Rejects if `signal` is aborted. */
export async function readPictures(
  { openersByPath }: PictureSelection,
  signal: AbortSignal,
  onProgress: (finishedCount: number, totalCount: number) => void,
) {
  const decoders: Decoder[] = [];
  const laneCount = clamp(Math.floor(navigator.hardwareConcurrency / 2), 2, MAX_DECODER_COUNT);
  const stopDecoders = () => {
    for (const decoder of decoders) decoder?.terminate(new Error("Decoding has ended."));
  };

  async function decodeFile(path: string, laneIndex: number) {
    decoders[laneIndex] ??= startDecoder();
    return decoders[laneIndex].sendRequest(async (api) => {
      const file = (await openersByPath.get(path)?.()) as File;
      if (file.size > MAX_FILE_MEGABYTES * 1e6) throw new Error(`It is over the limit of ${MAX_FILE_MEGABYTES} MB.`);
      return api.decodeSquare(file, PICTURE_SIDE);
    });
  }

  signal.addEventListener("abort", stopDecoders);
  return decodeCollection([...openersByPath.keys()], { decodeFile, laneCount, signal, onProgress }).finally(
    stopDecoders,
  );
}
