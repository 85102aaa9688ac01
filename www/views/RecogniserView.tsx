import { useEffect, useRef, useState } from "preact/hooks";
import { FRAME_RATE } from "../client/clips.ts";
import type { Recogniser } from "../client/index.ts";
import { sleep } from "../common/timeout.ts";
import { CameraPreview, readCameraFrame } from "../ui/CameraPreview.tsx";
import { useParameterEditor } from "../ui/parameterEditor.ts";
import { FrameCanvas } from "./FrameCanvas.tsx";
import { useFilmFrames, usePlayingIndex } from "./filmFrames.ts";
import "./recogniser.css";

/** Recognition takes at most about this fraction of the run's time, so that it hardly slows training. */
const MAX_TIME_FRACTION = 0.2;

interface Recognition {
  frame: Uint8Array;
  /** The name of the most similar object. Absent while no frame has a name. */
  nearestName?: string;
  /** False if the frame shows none of the named objects. */
  isAccepted: boolean;
  /** From 0 to 1. */
  confidence: number;
}

/** Keeps recognising the frame that `readFrame` returns, and returns the latest result. */
function useRecognition(recogniser: Recogniser, readFrame: () => Uint8Array | undefined) {
  const { queryRun } = useParameterEditor();
  const [recognition, setRecognition] = useState<Recognition>();
  const latestRef = useRef({ recogniser, readFrame, queryRun });
  latestRef.current = { recogniser, readFrame, queryRun };

  useEffect(() => {
    let isMounted = true;
    async function recogniseFrames() {
      let previous: { recogniser: Recogniser; frame: Uint8Array } | undefined;
      while (isMounted) {
        const startTimeMs = performance.now();
        const { recogniser, readFrame, queryRun } = latestRef.current;
        const frame = readFrame();
        if (frame && (frame !== previous?.frame || recogniser !== previous.recogniser)) {
          previous = { recogniser, frame };
          const { names } = recogniser;
          const rows =
            names.length > 0 && (await queryRun?.((run) => run.predict([Array.from(frame, (byte) => byte / 255)])));
          const [nameIndex, confidence, nearestIndex] = rows ? rows[0] : [-1, 0, -1];
          setRecognition({ frame, nearestName: names[nearestIndex], isAccepted: nameIndex >= 0, confidence });
        }
        const durationMs = performance.now() - startTimeMs;
        await sleep(Math.max(1000 / FRAME_RATE, durationMs / MAX_TIME_FRACTION) - durationMs);
      }
    }
    recogniseFrames();
    return () => {
      isMounted = false;
    };
  }, []);
  return recognition;
}

/** Shows which named object is in the camera's picture or, with the camera off, in the held-out frames. */
export function RecogniserView({ recogniser }: { recogniser: Recogniser }) {
  const { film, heldOutIndices } = recogniser;
  const [isCameraOn, setIsCameraOn] = useState(false);
  const [cameraError, setCameraError] = useState<string>();
  const { queryRun } = useParameterEditor();
  const videoRef = useRef<HTMLVideoElement>(null);
  const heldOutFrame = useFilmFrames(film)[heldOutIndices[usePlayingIndex(film, heldOutIndices.length)]];
  const recognition = useRecognition(recogniser, () => (isCameraOn ? readCameraFrame(videoRef.current) : heldOutFrame));
  /** A result for a held-out frame must not stand beside a camera that has not started. */
  const isCurrent = !isCameraOn || recognition?.frame.buffer !== heldOutFrame?.buffer;

  function switchCamera(isOn: boolean, errorMessage?: string) {
    setIsCameraOn(isOn);
    setCameraError(errorMessage);
  }

  return (
    <div class="recogniser">
      {isCameraOn ? (
        <CameraPreview videoRef={videoRef} status="Camera on" onEnd={(message) => switchCamera(false, message)} />
      ) : (
        <FrameCanvas frame={recognition?.frame} label="A held-out frame" />
      )}
      <div>
        <small>{isCameraOn ? "From the camera" : "Held-out frame"}</small>
        {!queryRun || recogniser.names.length === 0 ? (
          <p>
            {queryRun ? "Name a frame of each object on the timeline." : "Only the latest step can recognise frames."}
          </p>
        ) : (
          isCurrent && recognition?.nearestName !== undefined && <RecognitionResult {...recognition} />
        )}
        <button type="button" onClick={() => switchCamera(!isCameraOn)}>
          {isCameraOn ? "Stop the camera" : "Use the camera"}
        </button>
      </div>
      {cameraError && (
        <p role="alert" class="warning">
          {cameraError}
        </p>
      )}
    </div>
  );
}

function RecognitionResult({ nearestName, isAccepted, confidence }: Recognition) {
  const percentage = `${Math.round(100 * confidence)}%`;
  return (
    <>
      <output aria-label="Recognised object" aria-live="off" class={isAccepted ? "accepted" : ""}>
        {isAccepted ? nearestName : "None of these"}
      </output>
      <small class="confidence" style={{ "--fraction": confidence }}>
        {isAccepted ? `Confidence ${percentage}` : `Nearest: ${nearestName}, ${percentage}`}
      </small>
    </>
  );
}
