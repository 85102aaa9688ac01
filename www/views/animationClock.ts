// The frame counter that all animations on the page share, so that an input and the beliefs about it stay synchronised.

import { useEffect, useState } from "preact/hooks";

const FRAME_DURATION_MS = 400;
/** A two-frame animation alternates faster, so that the difference between its frames is seen as motion. */
const FLICKER_FRAME_DURATION_MS = 140;

interface ClockState {
  /** Increases without bound. An animation takes it modulo its own frame count. */
  frameIndex: number;
  isPlaying: boolean;
}

/** Each subscriber, with the frame duration that it requests in milliseconds. The shortest applies. */
const subscribers = new Map<(state: ClockState) => void, number>();
let clockState: ClockState = { frameIndex: 0, isPlaying: !matchMedia("(prefers-reduced-motion: reduce)").matches };
let timer: ReturnType<typeof setTimeout> | undefined;

/** Applies `changes`, restarts the timer and notifies the subscribers. */
function updateClock(changes: Partial<ClockState>) {
  clockState = { ...clockState, ...changes };
  clearTimeout(timer);
  if (clockState.isPlaying && subscribers.size > 0) {
    timer = setTimeout(() => updateClock({ frameIndex: clockState.frameIndex + 1 }), Math.min(...subscribers.values()));
  }
  for (const subscriber of subscribers.keys()) subscriber(clockState);
}

export const animationClock = {
  togglePlaying: () => updateClock({ isPlaying: !clockState.isPlaying }),
  showNextFrame: () => updateClock({ frameIndex: clockState.frameIndex + 1, isPlaying: false }),
  /** The first frame is the one that the test parameters describe. */
  showFirstFrame: () => updateClock({ frameIndex: 0, isPlaying: false }),
};

/** Re-renders the component on every tick. Pass `frameCount` if it shows an animation. */
export function useAnimationClock(frameCount?: number, frameDurationMs = FRAME_DURATION_MS): ClockState {
  const [state, setState] = useState(clockState);
  useEffect(() => {
    subscribers.set(setState, frameCount === 2 ? FLICKER_FRAME_DURATION_MS : frameDurationMs);
    updateClock({});
    return () => void subscribers.delete(setState);
  }, [frameCount, frameDurationMs]);
  return state;
}
