import { useEffect, useRef, useState } from "preact/hooks";
import type { PointsView as Points } from "../client/index.ts";
import { clamp } from "../common/math.ts";
import { PointRaster, resizeCanvas } from "./pointRaster.ts";
import { type Orbit, renderPoints } from "./pointRenderer.ts";
import { useElementSize } from "./useElementSize.ts";
import { ZoomButtons } from "./ZoomButtons.tsx";
import "./points.css";

/** Slightly turned, so that the depth shows before any drag. */
const INITIAL_ORBIT: Orbit = { yaw: 0.35, pitch: 0.15, zoom: 0.85 };
const RADIANS_PER_PIXEL = 0.008;
const RADIANS_PER_KEY_PRESS = 0.1;
const ZOOM_STEP = 1.25;
const MIN_ZOOM = 0.25;
const MAX_ZOOM = 8;

/** Coloured points in 3-D. Dragging and the arrow keys orbit them, + and - zoom, and Home resets the camera. */
export function PointsView({ points }: { points: Points }) {
  const { ref, width, height } = useElementSize();
  const canvasRef = useRef<HTMLCanvasElement>(null);
  const lastPointer = useRef<PointerEvent>(undefined);
  const [raster] = useState(() => new PointRaster());
  const [orbit, setOrbit] = useState(INITIAL_ORBIT);

  useEffect(() => {
    const canvas = canvasRef.current;
    if (!canvas || width * height === 0) return;
    resizeCanvas(canvas, width, height);
    renderPoints(canvas, raster, points, orbit);
  }, [raster, points, orbit, width, height]);

  const moveCamera = (yawChange: number, pitchChange: number, zoomFactor = 1) =>
    setOrbit(({ yaw, pitch, zoom }) => ({
      yaw: yaw + yawChange,
      pitch: clamp(pitch + pitchChange, -Math.PI / 2, Math.PI / 2),
      zoom: clamp(zoom * zoomFactor, MIN_ZOOM, MAX_ZOOM),
    }));
  const zoomIn = () => moveCamera(0, 0, ZOOM_STEP);
  const zoomOut = () => moveCamera(0, 0, 1 / ZOOM_STEP);
  const resetCamera = () => setOrbit(INITIAL_ORBIT);

  function handlePointerDown(event: PointerEvent) {
    canvasRef.current?.setPointerCapture(event.pointerId);
    lastPointer.current = event;
  }

  function handlePointerMove(event: PointerEvent) {
    const previous = lastPointer.current;
    if (previous?.pointerId !== event.pointerId) return;
    lastPointer.current = event;
    moveCamera(
      RADIANS_PER_PIXEL * (event.clientX - previous.clientX),
      RADIANS_PER_PIXEL * (event.clientY - previous.clientY),
    );
  }

  function handleKeyDown(event: KeyboardEvent) {
    const actionsByKey: Record<string, () => void> = {
      ArrowLeft: () => moveCamera(-RADIANS_PER_KEY_PRESS, 0),
      ArrowRight: () => moveCamera(RADIANS_PER_KEY_PRESS, 0),
      ArrowUp: () => moveCamera(0, -RADIANS_PER_KEY_PRESS),
      ArrowDown: () => moveCamera(0, RADIANS_PER_KEY_PRESS),
      "+": zoomIn,
      "-": zoomOut,
      Home: resetCamera,
    };
    const action = actionsByKey[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    event.stopPropagation();
    action();
  }

  return (
    <div class="points" ref={ref} style={{ "--aspect-ratio": points.extent[0] / points.extent[1] }}>
      {/* biome-ignore lint/a11y/noInteractiveElementToNoninteractiveRole: the canvas handles its own keys */}
      <canvas
        ref={canvasRef}
        tabIndex={0}
        role="application"
        aria-label={`${points.label}. Drag, or use the arrow keys, to turn it.`}
        onPointerDown={handlePointerDown}
        onPointerMove={handlePointerMove}
        onLostPointerCapture={() => {
          lastPointer.current = undefined;
        }}
        onKeyDown={handleKeyDown}
      />
      {points.positions.length === 0 ? (
        <p>{points.placeholder}</p>
      ) : (
        <ZoomButtons
          zoom={orbit.zoom}
          zoomRange={[MIN_ZOOM, MAX_ZOOM]}
          onZoomIn={zoomIn}
          onZoomOut={zoomOut}
          getFullScreenElement={() => ref.current}
        />
      )}
    </div>
  );
}
