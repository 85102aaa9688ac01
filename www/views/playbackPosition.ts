// The number of the frame that a player is showing. An embedding marks it on its path without a new snapshot.

import { useEffect, useState } from "preact/hooks";

const subscribers = new Set<(pointNumber?: number) => void>();

/** Marks the last point whose number is at most `pointNumber`, or with `undefined`, the view's query again. */
export function setPlaybackPosition(pointNumber?: number) {
  for (const subscriber of subscribers) subscriber(pointNumber);
}

export function usePlaybackPosition(): number | undefined {
  const [pointNumber, setPointNumber] = useState<number>();
  useEffect(() => {
    subscribers.add(setPointNumber);
    return () => void subscribers.delete(setPointNumber);
  }, []);
  return pointNumber;
}
