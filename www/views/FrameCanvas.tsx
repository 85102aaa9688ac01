import { useLayoutEffect, useRef } from "preact/hooks";
import { CHANNEL_COUNT } from "../client/clips.ts";
import { PICTURE_SIDE } from "../client/pictureFiles.ts";
import { ThumbnailAtlas } from "./thumbnailAtlas.ts";
import "./film.css";

/** One frame of a video, which CSS scales. It is blank without `frame`, and decorative with an empty `label`. */
export function FrameCanvas({ frame, label }: { frame?: Uint8Array; label: string }) {
  const canvasRef = useRef<HTMLCanvasElement>(null);
  useLayoutEffect(() => {
    const context = canvasRef.current?.getContext("2d");
    context?.clearRect(0, 0, PICTURE_SIDE, PICTURE_SIDE);
    if (!context || !frame) return;
    const thumbnails = {
      width: PICTURE_SIDE,
      height: PICTURE_SIDE,
      channelCount: CHANNEL_COUNT,
      pixels: frame,
      isInk: false,
    };
    new ThumbnailAtlas(thumbnails, () => "").drawThumbnail(context, 0, 0, 0, PICTURE_SIDE);
  }, [frame]);
  return (
    <canvas
      ref={canvasRef}
      class="frame-canvas"
      width={PICTURE_SIDE}
      height={PICTURE_SIDE}
      role="img"
      aria-label={label}
      aria-hidden={!label}
    />
  );
}
