// The frames of a run's video, which are too large for a snapshot, and the one that is playing.

import { useEffect, useState } from "preact/hooks";
import { FRAME_BYTE_COUNT, splitFrames } from "../client/clips.ts";
import type { FilmReference } from "../client/index.ts";
import { useParameterEditor } from "../ui/parameterEditor.ts";
import { useAnimationClock } from "./animationClock.ts";

const NO_FRAMES: Uint8Array[] = [];

/** The latest film, which all views share. */
let cache: { checksum: number; frames: Promise<Uint8Array[] | undefined> } | undefined;

/** Returns the frames of `film`, or none while they are requested from the run. */
export function useFilmFrames(film: FilmReference): Uint8Array[] {
  const { queryRun } = useParameterEditor();
  const [loadedFilm, setLoadedFilm] = useState<{ checksum: number; frames: Uint8Array[] }>();
  const { checksum, frameCount, exportName } = film;
  // A request fails if its run is replaced, so each snapshot makes another until one succeeds.
  useEffect(() => {
    if (loadedFilm?.checksum === checksum) return;
    if (cache?.checksum !== checksum) {
      if (!queryRun) return;
      // The pixels are the end of the .npy file.
      const request = queryRun((run) => run.export(exportName));
      cache = {
        checksum,
        frames: request.then((file) => file && splitFrames(file.subarray(-frameCount * FRAME_BYTE_COUNT))),
      };
    }
    const entry = cache;
    entry.frames.then((frames) => {
      if (cache !== entry) return;
      if (frames) setLoadedFilm({ checksum, frames });
      else cache = undefined;
    });
  }, [film]);
  return loadedFilm?.checksum === checksum ? loadedFilm.frames : NO_FRAMES;
}

/** Returns the index of the frame that is playing, among `frameCount`, and renders the component again at each. */
export const usePlayingIndex = ({ frameRate }: FilmReference, frameCount: number) =>
  useAnimationClock(undefined, 1000 / frameRate).frameIndex % frameCount;
