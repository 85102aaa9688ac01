import { useEffect, useRef, useState } from "preact/hooks";
import { FRAME_RATE } from "../client/clips.ts";
import { formatDuration } from "../common/duration.ts";
import { CameraPreview, readCameraFrame } from "../ui/CameraPreview.tsx";
import { Dialog } from "../ui/Dialog.tsx";

/** These first frames are discarded, while the camera adjusts its exposure and the user aims. */
const COUNTDOWN_FRAME_COUNT = 2 * FRAME_RATE;

interface RecordingDialogProps {
  /** Recording stops at this length. */
  maxFrameCount: number;
  /** Gets the frames to keep, and the camera's error, if any. The parent must then unmount the dialog. */
  onEnd(frames: Uint8Array[], errorMessage?: string): void;
}

/** Records one clip from the camera. Closing the dialog keeps it. */
export function RecordingDialog({ maxFrameCount, onEnd }: RecordingDialogProps) {
  const videoRef = useRef<HTMLVideoElement>(null);
  /** Including those of the countdown. */
  const [frames] = useState<Uint8Array[]>([]);
  const [frameCount, setFrameCount] = useState(0);
  const recordedCount = frameCount - COUNTDOWN_FRAME_COUNT;
  const stopRecording = (errorMessage?: string) =>
    onEnd(frames.splice(0).slice(COUNTDOWN_FRAME_COUNT, COUNTDOWN_FRAME_COUNT + maxFrameCount), errorMessage);

  useEffect(() => {
    const timer = setInterval(() => {
      const frame = readCameraFrame(videoRef.current);
      if (frame) setFrameCount(frames.push(frame));
    }, 1000 / FRAME_RATE);
    return () => clearInterval(timer);
  }, []);
  useEffect(() => {
    if (recordedCount >= maxFrameCount) stopRecording();
  }, [recordedCount]);

  function describeStatus() {
    if (frameCount === 0) return "Waiting for the camera";
    if (recordedCount < 0) return `Starting in ${Math.ceil(-recordedCount / FRAME_RATE)}`;
    return `Recording ${formatDuration(recordedCount / FRAME_RATE)}`;
  }

  return (
    <Dialog title="Record a clip" onClose={() => stopRecording()}>
      <div class="recording">
        <CameraPreview videoRef={videoRef} status={describeStatus()} onEnd={stopRecording} />
        <p class="hint">
          Hold one thing so that it fills most of the square, and turn it slowly for 10 to 20 seconds. Then show the
          next thing, in this clip or in another. The frames stay in this browser.
        </p>
        <div>
          <button type="button" autofocus onClick={() => stopRecording()}>
            Stop and keep
          </button>{" "}
          <button type="button" onClick={() => onEnd([])}>
            Discard
          </button>
        </div>
      </div>
    </Dialog>
  );
}
