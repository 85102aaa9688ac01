// Samples the frames of a video file. Mediabunny reads the container, and the browser's decoders do the rest.

import { BlobSource, CanvasSink, Input, type InputVideoTrack, MATROSKA, MP4, QTFF, WEBM } from "mediabunny";
import { FRAME_RATE } from "../client/clips.ts";
import { PICTURE_SIDE } from "../client/pictureFiles.ts";
import { formatDuration } from "../common/duration.ts";
import { readSquare } from "./readSquare.ts";

/** The canvas scales a frame to this side, which is large enough that its aliasing averages out. */
const CANVAS_SIDE = 4 * PICTURE_SIDE;
/** The stated duration may be that of an audio track which lasts a little longer. */
const MAX_MISSING_SECONDS = 2;
const CONVERSION_ADVICE = "Convert it to MP4 with H.264, or to WebM with VP9.";

interface DecodeVideoOptions {
  /** A longer video is rejected before any of it is decoded. */
  maxFrameCount: number;
  signal: AbortSignal;
  /** `fraction` is from 0 to 1. */
  onProgress(fraction: number): void;
}

/** Returns the central squares of the video in `file`, upright, at `FRAME_RATE` or at its own rate if that is lower. */
export async function decodeVideo(file: Blob, options: DecodeVideoOptions): Promise<Uint8Array[]> {
  const input = new Input({ source: new BlobSource(file), formats: [MP4, QTFF, WEBM, MATROSKA] });
  try {
    const track = await findDecodableTrack(input);
    const startSeconds = Math.max(0, await track.getFirstTimestamp());
    // Computed from the packets, since a file from MediaRecorder states no duration.
    const frameCount = Math.round(((await track.computeDuration()) - startSeconds) * FRAME_RATE);
    if (frameCount > options.maxFrameCount) {
      const [duration, limit] = [frameCount, options.maxFrameCount].map((count) => formatDuration(count / FRAME_RATE));
      throw new Error(`It lasts ${duration}, and the limit on all clips leaves ${limit}.`);
    }
    // The middle of each interval, so that the rounding of timestamps selects no frame twice.
    const timestamps = Array.from({ length: frameCount }, (_, index) => startSeconds + (index + 0.5) / FRAME_RATE);
    const { frames, endSeconds } = await sampleFrames(track, timestamps, options).catch((cause) => {
      throw new Error(`Decoding failed, so the file may be damaged. ${cause.message}`, { cause });
    });
    const statedSeconds = (await track.getDurationFromMetadata()) ?? 0;
    if (endSeconds < statedSeconds - MAX_MISSING_SECONDS) {
      throw new Error(`It is truncated: it ends at ${formatDuration(endSeconds)} of ${formatDuration(statedSeconds)}.`);
    }
    return frames;
  } finally {
    input.dispose();
  }
}

async function findDecodableTrack(input: Input): Promise<InputVideoTrack> {
  if (!isSecureContext)
    throw new Error("Browsers decode video only for a page that is served over HTTPS or from localhost.");
  if (!("VideoDecoder" in globalThis)) throw new Error("This browser has no video decoder for web pages (WebCodecs).");
  if (!(await input.canRead())) throw new Error(`It is not an MP4, MOV, WebM or MKV file. ${CONVERSION_ADVICE}`);
  const track = await input.getPrimaryVideoTrack();
  if (!track) throw new Error("It has no video track.");
  if (await track.canDecode()) return track;
  const codec = (await track.getCodec()) ?? (await track.getInternalCodecId());
  throw new Error(`This browser cannot decode its codec, ${String(codec).slice(0, 40)}. ${CONVERSION_ADVICE}`);
}

async function sampleFrames(track: InputVideoTrack, timestamps: number[], { signal, onProgress }: DecodeVideoOptions) {
  const sink = new CanvasSink(track, { width: CANVAS_SIDE, height: CANVAS_SIDE, fit: "cover", poolSize: 1 });
  const frames: Uint8Array[] = [];
  let previousTimestamp: number | undefined;
  let endSeconds = 0;
  let finishedCount = 0;
  for await (const sample of sink.canvasesAtTimestamps(timestamps)) {
    signal.throwIfAborted();
    onProgress(++finishedCount / timestamps.length);
    if (!sample || sample.timestamp === previousTimestamp) continue;
    endSeconds = sample.timestamp + sample.duration;
    previousTimestamp = sample.timestamp;
    frames.push(readSquare(sample.canvas, CANVAS_SIDE, CANVAS_SIDE, PICTURE_SIDE));
  }
  return { frames, endSeconds };
}
