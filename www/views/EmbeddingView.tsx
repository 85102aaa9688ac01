import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { EmbeddingView as Embedding } from "../client/index.ts";
import { clamp } from "../common/math.ts";
import { useIsDarkScheme } from "./canvasColours.ts";
import { EmbeddingLegend } from "./EmbeddingLegend.tsx";
import { DEFAULT_OPTIONS, EmbeddingTools, resolveOptions } from "./EmbeddingTools.tsx";
import { getEventPoint, MAX_ZOOM, projectPoint, useCamera } from "./embeddingCamera.ts";
import { buildColouring } from "./embeddingColours.ts";
import { findNearestPoint, fitLayout, getPoint, measureDistance, type Point } from "./embeddingLayout.ts";
import { EmbeddingRenderer } from "./embeddingRenderer.ts";
import { useImageSelection } from "./imageSelection.ts";
import { PointCard } from "./PointCard.tsx";
import { usePlaybackPosition } from "./playbackPosition.ts";
import { useElementSize } from "./useElementSize.ts";
import { ZoomButtons } from "./ZoomButtons.tsx";
import "./embedding.css";

const ZOOM_STEP = 1.6;
/** In CSS pixels. */
const MAX_HOVER_DISTANCE = 16;
const KEY_DRAG_DISTANCE = 40;
/** An arrow key skips nearer points, so that it crosses a dense cloud in a reasonable number of presses. */
const MIN_KEY_STEP = 4;
const DIRECTIONS_BY_KEY: Record<string, Point | undefined> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};
const KEYBOARD_HELP =
  "The arrow keys move between points, and with Shift they pan or rotate. Page Up and Page Down move in the order of " +
  "the data. Enter selects a point, + and - zoom, and Home resets.";

/** The embedding explorer: dots or thumbnails in two or three dimensions, coloured by a variable. */
export function EmbeddingView({ embedding, isAnimated = true }: { embedding: Embedding; isAnimated?: boolean }) {
  const { ref, width, height } = useElementSize();
  const { ref: zoomButtonsRef, ...coveredCorner } = useElementSize();
  const canvasRef = useRef<HTMLCanvasElement>(null);
  const rendererRef = useRef<EmbeddingRenderer>(undefined);
  const [options, setOptions] = useState(DEFAULT_OPTIONS);
  const [requestedIndex, setInspectedIndex] = useState<number>();
  const [highlightedLevel, setHighlightedLevel] = useState<number>();
  const isDark = useIsDarkScheme();
  const playbackPosition = usePlaybackPosition();
  const selectNumber = useImageSelection(embedding);

  const { pointNumbers, query, isCompact } = embedding;
  const { variable, projection, axisIndices, is3d, ...switches } = resolveOptions(embedding, options);
  const layout = useMemo(() => fitLayout(projection, axisIndices, is3d), [projection, axisIndices.join()]);
  const colouring = useMemo(() => buildColouring(embedding, variable, isDark), [embedding, variable, isDark]);
  const { camera, moveCamera, dragCamera, resetCamera, ...gestures } = useCamera({ width, height }, layout);
  const middle: Point = [width / 2, height / 2];
  const project = (index: number) =>
    projectPoint(layout.positions.subarray(3 * index, 3 * index + 3), camera, { width, height });
  // A new snapshot may have fewer points.
  const inspectedIndex =
    requestedIndex !== undefined && requestedIndex < pointNumbers.length ? requestedIndex : undefined;
  const isInspecting = inspectedIndex !== undefined;

  useLayoutEffect(() => {
    const context = canvasRef.current?.getContext("2d");
    if (!context || width * height === 0) return;
    rendererRef.current ??= new EmbeddingRenderer(context, isAnimated);
    const playedIndex =
      playbackPosition === undefined ? -1 : pointNumbers.findLastIndex((number) => number <= playbackPosition);
    const emphasis = {
      markedIndex: inspectedIndex ?? (playedIndex < 0 ? undefined : playedIndex),
      isInspecting,
      highlightedLevel,
    };
    const viewport = { camera, width, height, coveredCorner };
    rendererRef.current.showScene({ embedding, layout, colouring, ...viewport, ...switches, ...emphasis });
  });
  useLayoutEffect(() => () => rendererRef.current?.stopAnimation(), []);

  const getCanvasPoints = () => rendererRef.current?.canvasPoints ?? new Float32Array();
  const findPointAt = (event: MouseEvent) =>
    findNearestPoint(getCanvasPoints(), getEventPoint(event), (_x, _y, distance) => distance <= MAX_HOVER_DISTANCE);

  function handleClick(event: MouseEvent) {
    if (gestures.hasDragged()) return;
    const index = findPointAt(event);
    setInspectedIndex(index);
    if (index !== undefined) selectNumber(pointNumbers[index]);
  }

  /** Inspects the point at `index`, if there is one, and keeps it in view. */
  function inspectPoint(index?: number) {
    if (index === undefined) return;
    setInspectedIndex(index);
    if (measureDistance(project(index), middle) > 0.4 * Math.min(width, height)) moveCamera(1, project(index), middle);
  }

  /** Returns the nearest point within 45 degrees of the unit vector `[right, down]`, or at first the central one. */
  function findNextPoint([right, down]: Point) {
    const points = getCanvasPoints();
    if (!isInspecting) return findNearestPoint(points, middle, () => true);
    return findNearestPoint(
      points,
      getPoint(points, inspectedIndex),
      (x, y, distance) => distance >= MIN_KEY_STEP && x * right + y * down > Math.SQRT1_2 * distance,
    );
  }

  function handleKeyDown(event: KeyboardEvent) {
    const stepInOrder = (offset: number) =>
      inspectPoint(clamp((inspectedIndex ?? query?.point ?? 0) + offset, 0, pointNumbers.length - 1));
    const handleArrow = ([x, y]: Point) => {
      const distance = is3d ? KEY_DRAG_DISTANCE : -KEY_DRAG_DISTANCE;
      if (event.shiftKey) dragCamera([distance * x, distance * y]);
      else inspectPoint(findNextPoint([x, y]));
    };
    const actionsByKey: Record<string, () => void> = {
      "+": () => moveCamera(ZOOM_STEP),
      "=": () => moveCamera(ZOOM_STEP),
      "-": () => moveCamera(1 / ZOOM_STEP),
      PageUp: () => stepInOrder(-1),
      PageDown: () => stepInOrder(1),
      Home: resetCamera,
      Escape: () => setInspectedIndex(undefined),
      Enter: () => isInspecting && selectNumber(pointNumbers[inspectedIndex]),
    };
    const direction = DIRECTIONS_BY_KEY[event.key];
    const action = direction ? () => handleArrow(direction) : actionsByKey[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    event.stopPropagation();
    action();
  }

  return (
    <div class={`embedding ${isCompact ? "compact" : ""}`}>
      <div class="embedding-map" ref={ref}>
        {/* biome-ignore lint/a11y/noInteractiveElementToNoninteractiveRole: the canvas handles its own keys */}
        <canvas
          ref={canvasRef}
          class={`${camera.zoom > 1 ? "zoomed" : ""} ${is3d ? "rotatable" : ""} ${isInspecting ? "inspecting" : ""}`}
          tabIndex={0}
          role="application"
          aria-label={embedding.label}
          aria-description={KEYBOARD_HELP}
          onPointerDown={gestures.handlePointerDown}
          onPointerMove={(event) => {
            if (!gestures.handlePointerMove(event)) setInspectedIndex(findPointAt(event));
            else if (gestures.hasDragged()) setInspectedIndex(undefined);
          }}
          onLostPointerCapture={gestures.handlePointerEnd}
          onPointerLeave={({ pointerType }) => pointerType === "touch" || setInspectedIndex(undefined)}
          onBlur={() => setInspectedIndex(undefined)}
          onWheel={gestures.handleWheel}
          onClick={handleClick}
          onKeyDown={handleKeyDown}
        />
        {!isCompact && (
          <div class="zoom-tools" ref={zoomButtonsRef}>
            <span class="zoom-hint">Ctrl + scroll zooms</span>
            <ZoomButtons
              zoom={camera.zoom}
              zoomRange={[1, MAX_ZOOM]}
              onZoomIn={() => moveCamera(ZOOM_STEP)}
              onZoomOut={() => moveCamera(1 / ZOOM_STEP)}
              getFullScreenElement={() => ref.current?.parentElement}
            />
          </div>
        )}
        <div aria-live="polite">
          {isInspecting && (
            <PointCard
              {...{ embedding, colouring }}
              index={inspectedIndex}
              isAtTop={project(inspectedIndex)[1] > height / 2}
            />
          )}
        </div>
      </div>
      {!isCompact && (
        <>
          <EmbeddingTools {...{ embedding, options }} onChange={(changes) => setOptions({ ...options, ...changes })} />
          <EmbeddingLegend key={variable?.name} {...{ colouring, query }} onHighlight={setHighlightedLevel} />
        </>
      )}
    </div>
  );
}
