import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import type { FilmReference, Timeline } from "../client/index.ts";
import { formatDuration } from "../common/duration.ts";
import { clamp } from "../common/math.ts";
import { useParameterEditor } from "../ui/parameterEditor.ts";
import { useAnimationClock } from "./animationClock.ts";
import { getClusterColour, resolveColour, useIsDarkScheme } from "./canvasColours.ts";
import { FrameCanvas } from "./FrameCanvas.tsx";
import { FrameNameEditor } from "./FrameNameEditor.tsx";
import { useFilmFrames, usePlayingIndex } from "./filmFrames.ts";
import { setPlaybackPosition } from "./playbackPosition.ts";
import { useElementSize } from "./useElementSize.ts";
import "./timeline.css";

/** In CSS pixels. */
const MIN_THUMBNAIL_SIZE = 28;

/** Per second, while the film plays. */
const MAX_EMBEDDING_REDRAW_RATE = 7;

const FRAME_OFFSETS_BY_KEY: Record<string, number | undefined> = {
  ArrowLeft: -1,
  ArrowRight: 1,
  ArrowDown: -10,
  ArrowUp: 10,
  PageDown: -100,
  PageUp: 100,
  Home: -Infinity,
  End: Infinity,
};

/** Returns the style of a marker at `position`, in frames. */
const getMarkerStyle = (position: number, frameCount: number) => ({ left: `${(100 * position) / frameCount}%` });

/** A video from left to right, coloured by cluster. It is a slider that selects a frame, which can then be named. */
export function TimelineView({ timeline }: { timeline: Timeline }) {
  const { film, clusters, clipStarts, namedFrames, selectionParam } = timeline;
  const { frameCount } = film;
  const { values, setValue } = useParameterEditor();
  const { ref, width } = useElementSize();
  const nameInputRef = useRef<HTMLInputElement>(null);
  const frames = useFilmFrames(film);
  const selectedIndex = Math.min(Number(values[selectionParam] ?? 1), frameCount) - 1;
  const thumbnailCount = Math.floor(width / MIN_THUMBNAIL_SIZE);

  function selectFrame(index: number) {
    const newIndex = clamp(Math.floor(index), 0, frameCount - 1);
    if (newIndex !== selectedIndex) setValue(selectionParam, newIndex + 1);
  }

  function handlePointer(event: PointerEvent) {
    const element = event.currentTarget as HTMLElement;
    if (event.type === "pointerdown" && event.button === 0) element.setPointerCapture(event.pointerId);
    if (!element.hasPointerCapture(event.pointerId)) return;
    const box = element.getBoundingClientRect();
    selectFrame(((event.clientX - box.left) / box.width) * frameCount);
    // On a touch screen, the keyboard would cover the frame.
    if (event.type === "pointerup" && event.pointerType === "mouse") nameInputRef.current?.focus();
  }

  function handleKeyDown(event: KeyboardEvent) {
    const offset = FRAME_OFFSETS_BY_KEY[event.key];
    if (offset) selectFrame(selectedIndex + offset);
    else if (event.key === "Enter") nameInputRef.current?.focus();
    else return;
    event.preventDefault();
  }

  return (
    <div class="timeline">
      <div
        ref={ref}
        class="timeline-track"
        role="slider"
        tabIndex={0}
        aria-label="Frame to name"
        aria-valuemin={1}
        aria-valuemax={frameCount}
        aria-valuenow={selectedIndex + 1}
        aria-valuetext={`Frame ${selectedIndex + 1}, in cluster ${timeline.clusterNames[clusters[selectedIndex]]}`}
        onPointerDown={handlePointer}
        onPointerMove={handlePointer}
        onPointerUp={handlePointer}
        onKeyDown={handleKeyDown}
      >
        <div class="filmstrip">
          {Array.from({ length: thumbnailCount }, (_, index) => (
            <FrameCanvas
              key={index}
              frame={frames[Math.floor(((index + 0.5) / thumbnailCount) * frameCount)]}
              label=""
            />
          ))}
        </div>
        <ClusterBand timeline={timeline} width={width} />
        {clipStarts.slice(1).map((start) => (
          <i key={start} class="cut" style={getMarkerStyle(start, frameCount)} />
        ))}
        {namedFrames.map(({ index }) => (
          <i key={index} class="named" style={getMarkerStyle(index + 0.5, frameCount)} />
        ))}
        <Playhead film={film} />
        <i class="selection" style={getMarkerStyle(selectedIndex + 0.5, frameCount)} />
      </div>
      <p class="timeline-axis">
        <span>0:00</span> <span class="held-out-key">Held out from training</span>{" "}
        <span>{formatDuration(frameCount / film.frameRate)}</span>
      </p>
      <FrameNameEditor {...{ timeline, frames, selectedIndex }} inputRef={nameInputRef} onSelect={selectFrame} />
    </div>
  );
}

/** The cluster of each frame, above a line that marks the held-out frames. `width` is in CSS pixels. */
function ClusterBand({
  timeline: { clusters, clusterNames, heldOutIndices },
  width,
}: {
  timeline: Timeline;
  width: number;
}) {
  const canvasRef = useRef<HTMLCanvasElement>(null);
  const isDarkScheme = useIsDarkScheme();
  useLayoutEffect(() => {
    const context = canvasRef.current?.getContext("2d");
    if (!context) return;
    const columnCount = Math.max(1, Math.round(width * devicePixelRatio));
    Object.assign(context.canvas, { width: columnCount, height: 7 });
    const colours = clusterNames.map((_, cluster) => resolveColour(getClusterColour(cluster)));
    const heldOutColour = resolveColour("var(--text-muted)");
    const heldOutSet = new Set(heldOutIndices);
    for (let column = 0; column < columnCount; column++) {
      const index = Math.floor(((column + 0.5) / columnCount) * clusters.length);
      context.fillStyle = colours[clusters[index]];
      context.fillRect(column, 0, 1, 5);
      context.fillStyle = heldOutColour;
      if (heldOutSet.has(index)) context.fillRect(column, 6, 1, 1);
    }
  }, [clusters, width, isDarkScheme]);
  return <canvas ref={canvasRef} class="cluster-band" />;
}

/** Marks the frame that is playing, here and in the embedding. While the film is frozen, that marks the selection. */
function Playhead({ film }: { film: FilmReference }) {
  const index = usePlayingIndex(film, film.frameCount);
  const { isPlaying } = useAnimationClock();
  const stride = Math.ceil(film.frameRate / MAX_EMBEDDING_REDRAW_RATE);
  const position = isPlaying ? index - (index % stride) + 1 : undefined;
  useEffect(() => setPlaybackPosition(position), [position]);
  return <i class="playhead" style={getMarkerStyle(index + 0.5, film.frameCount)} />;
}
