import type { RefObject } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { PICTURE_SIDE } from "../client/pictureFiles.ts";
import { openCamera } from "../storage/camera.ts";
import { readSquare } from "../storage/readSquare.ts";
import "./camera-preview.css";

interface CameraPreviewProps {
  videoRef: RefObject<HTMLVideoElement | null>;
  /** Shown over the picture, beside a red dot. */
  status: string;
  /** The camera failed, with `errorMessage`, or the tab was hidden. The parent must then unmount the preview. */
  onEnd(errorMessage?: string): void;
}

/** Returns the frame that `video` shows, as a clip stores it, or `undefined` if it has none yet. */
export function readCameraFrame(video: HTMLVideoElement | null): Uint8Array | undefined {
  if (!video || video.readyState < video.HAVE_CURRENT_DATA) return undefined;
  return readSquare(video, video.videoWidth, video.videoHeight, PICTURE_SIDE);
}

/** The central square of the camera's picture. The camera is on for exactly as long as this component is mounted. */
export function CameraPreview({ videoRef, status, onEnd }: CameraPreviewProps) {
  const onEndRef = useRef(onEnd);
  onEndRef.current = onEnd;

  useLayoutEffect(() => {
    const controller = new AbortController();
    const { signal } = controller;
    // A hidden tab could not show that the camera is on.
    document.addEventListener("visibilitychange", () => document.hidden && onEndRef.current(), { signal });

    function showStream(stream: MediaStream) {
      const [track] = stream.getVideoTracks();
      // The user may grant access after the preview has been unmounted.
      if (signal.aborted || !videoRef.current) return track.stop();
      signal.addEventListener("abort", () => track.stop());
      track.addEventListener("ended", () => onEndRef.current("The camera was disconnected."), { signal });
      videoRef.current.srcObject = stream;
    }

    openCamera().then(showStream, (error) => signal.aborted || onEndRef.current(error.message));
    return () => controller.abort();
  }, []);

  return (
    <div class="camera-preview">
      <video ref={videoRef} autoplay muted playsinline aria-label="The camera's picture" />
      <p>{status}</p>
    </div>
  );
}
