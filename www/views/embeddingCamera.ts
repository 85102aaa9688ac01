// Rotation, zoom and pan of an embedding, whose coordinates are from -1 to 1 with y upwards.

import { useRef, useState } from "preact/hooks";
import { clamp, computeMean } from "../common/math.ts";
import { type Layout, measureDistance, type Point } from "./embeddingLayout.ts";
import { buildRotationMatrix, type Rotation } from "./pointRaster.ts";

/** An orthographic camera. */
export interface Camera extends Rotation {
  /** The rotated coordinates at the middle of the canvas. */
  centreX: number;
  centreY: number;
  zoom: number;
  /** CSS pixels per unit, at a zoom of 1. */
  xScale: number;
  yScale: number;
}

/** Of the canvas, in CSS pixels. */
export interface Size {
  width: number;
  height: number;
}

/** The rotation applies only in three dimensions. */
const INITIAL_POSE = { centreX: 0, centreY: 0, zoom: 1, yaw: -0.5, pitch: 0.35 };
export const MAX_ZOOM = 32;
/** Leaves room for the outermost thumbnails and the labels, in CSS pixels. */
const MAX_MARGIN = 24;
/** Limits the margin of a small canvas, as a fraction of its shorter side. */
const MAX_MARGIN_FRACTION = 0.07;
/** A map may be stretched by this factor to fill the canvas. */
const MAX_STRETCH = 4 / 3;
/** Makes most of a rotated cube fit. */
const SCALE_IN_3D = 0.8;
const RADIANS_PER_PIXEL = 0.008;
/** A pointer that moves further, in CSS pixels, is dragging and not clicking. */
const MAX_CLICK_DISTANCE = 5;
const ZOOM_PER_WHEEL_PIXEL = 0.01;
/** One notch of a mouse wheel is far more than one event of a touchpad. */
const MAX_WHEEL_DELTA = 30;

/** Writes x and y on the canvas and the nearness, from about -1 to 1, of `positions[point, 3]` to `output`. */
export function projectPoints(
  positions: Float32Array,
  camera: Camera,
  { width, height }: Size,
  output = new Float32Array(positions.length),
): Float32Array {
  const [xx, xy, xz, yx, yy, yz, zx, zy, zz] = buildRotationMatrix(camera);
  const [xScale, yScale] = [camera.zoom * camera.xScale, camera.zoom * camera.yScale];
  const [originX, originY] = [width / 2 - camera.centreX * xScale, height / 2 + camera.centreY * yScale];
  for (let offset = 0; offset < positions.length; offset += 3) {
    const x = positions[offset];
    const y = positions[offset + 1];
    const z = positions[offset + 2];
    output[offset] = originX + xScale * (xx * x + xy * y + xz * z);
    output[offset + 1] = originY - yScale * (yx * x + yy * y + yz * z);
    output[offset + 2] = zx * x + zy * y + zz * z;
  }
  return output;
}

/** Returns the point on the canvas of one `position`, which is x, y and z. */
export function projectPoint(position: ArrayLike<number>, camera: Camera, size: Size): Point {
  const [x, y] = projectPoints(new Float32Array(position), camera, size);
  return [x, y];
}

export const getEventPoint = ({ offsetX, offsetY }: MouseEvent): Point => [offsetX, offsetY];

/**
 * Returns a camera and its handlers. Dragging pans it, or in three dimensions rotates it unless Shift is held. Pinching,
 * or Ctrl and the wheel, zoom it.
 */
export function useCamera({ width, height }: Size, { axes, is3d }: Layout) {
  const [pose, setPose] = useState(INITIAL_POSE);
  const gesture = useRef({ pointsById: new Map<number, Point>(), distance: 0 }).current;
  const middle: Point = [width / 2, height / 2];
  const maxLength = (axes.length > 0 ? 1 : MAX_STRETCH) * Math.min(width, height);
  const margin = Math.min(MAX_MARGIN, MAX_MARGIN_FRACTION * Math.min(width, height));
  const [xScale, yScale] = [width, height].map(
    (length) => (is3d ? SCALE_IN_3D : 1) * Math.max(1, Math.min(length, maxLength) / 2 - margin),
  );

  /** Zooms by `zoomFactor`, and moves what is at `source` on the canvas to `target`, as far as the bounds allow. */
  const moveCamera = (zoomFactor: number, source = middle, target = middle) =>
    setPose((oldPose) => {
      const zoom = clamp(oldPose.zoom * zoomFactor, 1, MAX_ZOOM);
      const maxOffset = (1 - 1 / zoom) / (is3d ? SCALE_IN_3D : 1);
      const getShift = (axis: number) =>
        (source[axis] - middle[axis]) / oldPose.zoom - (target[axis] - middle[axis]) / zoom;
      const centreX = clamp(oldPose.centreX + getShift(0) / xScale, -maxOffset, maxOffset);
      const centreY = clamp(oldPose.centreY - getShift(1) / yScale, -maxOffset, maxOffset);
      return { ...oldPose, centreX, centreY, zoom };
    });

  /** Does what a drag by `x` and `y` CSS pixels does. */
  function dragCamera([x, y]: Point) {
    if (!is3d) return moveCamera(1, [0, 0], [x, y]);
    setPose((oldPose) => ({
      ...oldPose,
      yaw: oldPose.yaw + RADIANS_PER_PIXEL * x,
      pitch: clamp(oldPose.pitch + RADIANS_PER_PIXEL * y, -Math.PI / 2, Math.PI / 2),
    }));
  }

  /** Returns the centre of the pointers that are down, and the distance between the first two. */
  function measurePointers() {
    const points = [...gesture.pointsById.values()];
    const centre = [0, 1].map((axis) => computeMean(points.map((point) => point[axis]))) as Point;
    return { centre, span: points.length > 1 ? Math.max(1, measureDistance(points[0], points[1])) : 1 };
  }

  const camera: Camera = { ...pose, xScale, yScale, ...(!is3d && { yaw: 0, pitch: 0 }) };
  return {
    camera,
    moveCamera,
    dragCamera,
    resetCamera: () => setPose(INITIAL_POSE),
    /** Returns true if the latest gesture was a drag or a pinch. */
    hasDragged: () => gesture.distance > MAX_CLICK_DISTANCE,
    handlePointerDown(event: PointerEvent) {
      if (event.button !== 0) return;
      (event.currentTarget as Element).setPointerCapture(event.pointerId);
      if (gesture.pointsById.size === 0) gesture.distance = 0;
      gesture.pointsById.set(event.pointerId, getEventPoint(event));
    },
    /** Returns false if the pointer is not down. */
    handlePointerMove(event: PointerEvent) {
      if (!gesture.pointsById.has(event.pointerId)) return false;
      const before = measurePointers();
      gesture.pointsById.set(event.pointerId, getEventPoint(event));
      const after = measurePointers();
      gesture.distance += measureDistance(before.centre, after.centre);
      if (event.shiftKey || gesture.pointsById.size > 1) {
        moveCamera(after.span / before.span, before.centre, after.centre);
      } else {
        dragCamera([after.centre[0] - before.centre[0], after.centre[1] - before.centre[1]]);
      }
      return true;
    },
    handlePointerEnd: ({ pointerId }: PointerEvent) => void gesture.pointsById.delete(pointerId),
    handleWheel(event: WheelEvent) {
      // The wheel alone scrolls the page. A pinch on a touchpad is reported as the wheel with Ctrl.
      if (!event.ctrlKey && !event.metaKey && !document.fullscreenElement) return;
      event.preventDefault();
      const point = getEventPoint(event);
      moveCamera(
        Math.exp(-ZOOM_PER_WHEEL_PIXEL * clamp(event.deltaY, -MAX_WHEEL_DELTA, MAX_WHEEL_DELTA)),
        point,
        point,
      );
    },
  };
}
