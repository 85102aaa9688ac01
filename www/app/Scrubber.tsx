import { useRef } from "preact/hooks";
import { formatInteger } from "../common/format.ts";
import { getCurrentSnapshot } from "../state/sessionState.ts";
import type { SessionProps } from "./sessionProps.ts";
import "./scrubber.css";

/** The progress bar, with a slider that rewinds the page to an earlier step. */
export function Scrubber({ session, state }: SessionProps) {
  const { isPausing, timelineSteps, rewoundEntry } = state;
  const isDraggingRef = useRef(false);
  const snapshot = getCurrentSnapshot(state);
  const shownStep = rewoundEntry?.step ?? snapshot?.step ?? 0;
  const latestStep = timelineSteps.at(-1) ?? 0;
  const scheduleLength = snapshot?.total ?? 0;
  // A run that continues past its schedule is shown against the next multiple of that length.
  const endStep = scheduleLength && scheduleLength * Math.max(1, Math.ceil(latestStep / scheduleLength));
  const stage = snapshot?.step === shownStep ? snapshot.stage : "";
  const progressText = rewoundEntry
    ? `Back at ${stage ? "" : "step "}${formatInteger(shownStep)}`
    : `${formatInteger(shownStep)} of ${formatInteger(endStep)}${stage ? "" : " steps"}`;

  /**
   * A drag selects the nearest step of the timeline. A key selects the nearest in its direction, so it always moves.
   */
  function rewindToSlider(slider: HTMLInputElement) {
    const targetStep = slider.valueAsNumber;
    const isInDirection = (step: number) => Math.sign(step - shownStep) === Math.sign(targetStep - shownStep);
    const [nearestStep = shownStep] = timelineSteps
      .filter((step) => isDraggingRef.current || isInDirection(step))
      .sort((a, b) => Math.abs(a - targetStep) - Math.abs(b - targetStep));
    slider.valueAsNumber = nearestStep;
    session.training.rewindToStep(nearestStep);
  }

  return (
    <div class={`progress ${rewoundEntry ? "rewound" : ""}`}>
      <span title={stage}>
        {endStep > 0 && progressText}
        {stage && ` · ${stage}`}
      </span>
      <progress aria-label="Progress" aria-busy={isPausing} value={latestStep} max={endStep || 1} />
      <input
        type="range"
        aria-label="Rewind"
        aria-valuetext={progressText}
        title="Drag back to see the run as it was"
        max={endStep}
        value={shownStep}
        disabled={timelineSteps.length < 2}
        onPointerDown={() => (isDraggingRef.current = true)}
        onKeyDown={() => (isDraggingRef.current = false)}
        onInput={(event) => rewindToSlider(event.currentTarget)}
        onChange={() => (isDraggingRef.current = false)}
      />
    </div>
  );
}
