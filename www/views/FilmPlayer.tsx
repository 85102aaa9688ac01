import type { FilmReference } from "../client/index.ts";
import { FrameCanvas } from "./FrameCanvas.tsx";
import { useFilmFrames, usePlayingIndex } from "./filmFrames.ts";

/** Plays a run's video, at the size at which the network sees it. */
export function FilmPlayer({ film }: { film: FilmReference }) {
  const frames = useFilmFrames(film);
  const index = usePlayingIndex(film, film.frameCount);
  return (
    <div class="film-player">
      <FrameCanvas frame={frames[index]} label={`Frame ${index + 1} of ${film.frameCount}`} />
    </div>
  );
}
