// Transparent overlays on a raster view, which turn pointer and keyboard input into parameter values.

import { useRef, useState } from "preact/hooks";
import type { PointerTool } from "../client/index.ts";
import { clamp } from "../common/math.ts";
import { isNumeric } from "../state/parameters.ts";
import { useParameterEditor } from "../ui/parameterEditor.ts";
import { snapValue } from "../ui/sliderRange.ts";
import { animationClock } from "./animationClock.ts";
import { getZoomFactor } from "./useDragSlider.ts";

type ToolProps<Kind> = { tool: Extract<PointerTool, { kind: Kind }> };
type Vector = [x: number, y: number];
type PointerHandler = (event: PointerEvent) => void;

const DIRECTIONS_BY_KEY: Record<string, Vector | undefined> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};

/** Returns attributes that call `beginDrag` on pointer down, and the handler that it returns at every position. */
function usePointerDrag(beginDrag: (event: PointerEvent) => PointerHandler) {
  const moveHandlerRef = useRef<PointerHandler>(undefined);
  return {
    onPointerDown(event: PointerEvent) {
      if (event.button !== 0) return;
      (event.currentTarget as Element).setPointerCapture(event.pointerId);
      moveHandlerRef.current = beginDrag(event);
      moveHandlerRef.current(event);
    },
    onPointerMove: (event: PointerEvent) => moveHandlerRef.current?.(event),
    onLostPointerCapture() {
      moveHandlerRef.current = undefined;
    },
  };
}

/**
 * Returns the column and row under the pointer, on a grid of `gridSize` by `gridSize` cells that covers the overlay.
 */
function getCellAtPointer(event: PointerEvent, gridSize: number): Vector {
  const { left, top, width, height } = (event.currentTarget as Element).getBoundingClientRect();
  const toCellIndex = (fraction: number) => clamp(Math.floor(fraction * gridSize), 0, gridSize - 1);
  return [toCellIndex((event.clientX - left) / width), toCellIndex((event.clientY - top) / height)];
}

/** Adds the drag's displacement, in raster pixels, to two parameters. `scale` is CSS pixels per raster pixel. */
export function DragTool({ tool, scale, label }: ToolProps<"move"> & { scale: number; label: string }) {
  const { params, values, setValues } = useParameterEditor();
  const axisParams = [tool.x, tool.y].flatMap((name) =>
    params.filter(isNumeric).filter((param) => param.name === name),
  );

  function applyOffset(offset: Vector) {
    animationClock.showFirstFrame();
    const entries = axisParams.map((param, axis) => [
      param.name,
      snapValue(param, Number(values[param.name]) + offset[axis]),
    ]);
    setValues(Object.fromEntries(entries));
  }

  const dragAttributes = usePointerDrag((start) => {
    const pixelSize = scale * getZoomFactor(start.currentTarget as HTMLElement);
    return (event) =>
      applyOffset([(event.clientX - start.clientX) / pixelSize, (event.clientY - start.clientY) / pixelSize]);
  });

  function handleKeyDown(event: KeyboardEvent) {
    const direction = DIRECTIONS_BY_KEY[event.key];
    if (!direction) return;
    event.preventDefault();
    applyOffset(direction);
  }

  return (
    <button
      type="button"
      class="pointer-tool move"
      aria-label={`${label}: move with the arrow keys`}
      onKeyDown={handleKeyDown}
      {...dragAttributes}
    />
  );
}

/** Returns the cells of a straight line from `start` to `end`, including both. */
function listCellsOnLine(start: Vector, end: Vector): Vector[] {
  const stepCount = Math.max(1, Math.abs(end[0] - start[0]), Math.abs(end[1] - start[1]));
  return Array.from(
    { length: stepCount + 1 },
    (_, step) => start.map((from, axis) => Math.round(from + ((end[axis] - from) * step) / stepCount)) as Vector,
  );
}

const invertBit = (bit: string) => (bit === "1" ? "0" : "1");

/** Edits a `bits` parameter as a square image. A drag sets each pixel that it crosses to the inverse of the first. */
export function ToggleTool({ tool, columnCount }: ToolProps<"toggle"> & { columnCount: number }) {
  const { values, setValues } = useParameterEditor();
  const bits = [...String(values[tool.param])];
  const setBits = (newBits: string[]) => setValues({ [tool.param]: newBits.join(""), [tool.switch]: true });
  const getBitIndex = ([column, row]: Vector) => row * columnCount + column;

  const dragAttributes = usePointerDrag((start) => {
    const editedBits = [...bits];
    let lastCell = getCellAtPointer(start, columnCount);
    const newBit = invertBit(bits[getBitIndex(lastCell)]);
    return (event) => {
      const cell = getCellAtPointer(event, columnCount);
      // A quick stroke crosses several cells between two events.
      const bitIndices = listCellsOnLine(lastCell, cell).map(getBitIndex);
      lastCell = cell;
      if (bitIndices.every((bitIndex) => editedBits[bitIndex] === newBit)) return;
      for (const bitIndex of bitIndices) editedBits[bitIndex] = newBit;
      setBits(editedBits);
    };
  });

  function moveFocus(event: KeyboardEvent, bitIndex: number) {
    const direction = DIRECTIONS_BY_KEY[event.key];
    if (!direction) return;
    event.preventDefault();
    const buttons = (event.currentTarget as Element).parentElement?.querySelectorAll("button");
    buttons?.[bitIndex + direction[0] + direction[1] * columnCount]?.focus();
  }

  return (
    <div class="pointer-tool toggle" style={{ "--column-count": columnCount }} {...dragAttributes}>
      {bits.map((bit, index) => (
        <button
          key={index}
          type="button"
          tabIndex={index === 0 ? 0 : -1}
          aria-label={`Row ${Math.floor(index / columnCount) + 1}, column ${(index % columnCount) + 1}`}
          aria-pressed={bit === "1"}
          onKeyDown={(event) => moveFocus(event, index)}
          onClick={() => setBits(bits.with(index, invertBit(bit)))}
        />
      ))}
    </div>
  );
}

const BASE64URL_DIGITS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
/** Each coordinate of a stroke is one digit. */
const PEN_GRID_SIZE = BASE64URL_DIGITS.length;
const CELLS_PER_KEY_PRESS = 3;
/** In cells. Closer points would only lengthen the link. */
const MIN_POINT_DISTANCE = 2;

interface KeyboardPen {
  cell: Vector;
  /** Set while the pen is down. */
  extendStroke?: (point: Vector) => void;
}

/**
 * Appends to a `strokes` parameter. Strokes are separated by ".", and each is one base64url digit for its intensity,
 * followed by two for the column and row of each point.
 */
export function PenTool({ tool }: ToolProps<"pen">) {
  const { params, values, setValue } = useParameterEditor();
  const intensityParam = params.filter(isNumeric).find(({ name }) => name === tool.ink);
  const [keyboardPen, setKeyboardPen] = useState<KeyboardPen>({ cell: [PEN_GRID_SIZE / 2, PEN_GRID_SIZE / 2] });
  const liftKeyboardPen = () => setKeyboardPen({ cell: keyboardPen.cell });

  /** Returns a function that extends the new stroke to a point. */
  function beginStroke() {
    const intensity = intensityParam
      ? (Number(values[intensityParam.name]) - intensityParam.min) / (intensityParam.max - intensityParam.min)
      : 1;
    const intensityDigit = BASE64URL_DIGITS[Math.round((PEN_GRID_SIZE - 1) * intensity)];
    let encodedStrokes = [values[tool.param], intensityDigit].filter(Boolean).join(".");
    let lastPoint: Vector | undefined;
    return (point: Vector) => {
      if (lastPoint && Math.hypot(point[0] - lastPoint[0], point[1] - lastPoint[1]) < MIN_POINT_DISTANCE) return;
      lastPoint = point;
      encodedStrokes += point.map((coordinate) => BASE64URL_DIGITS[coordinate]).join("");
      setValue(tool.param, encodedStrokes);
    };
  }

  const dragAttributes = usePointerDrag(() => {
    liftKeyboardPen();
    const extendStroke = beginStroke();
    return (event) => extendStroke(getCellAtPointer(event, PEN_GRID_SIZE));
  });

  function handleKeyDown(event: KeyboardEvent) {
    const isToggleKey = event.key === " " || event.key === "Enter";
    const direction = isToggleKey ? [0, 0] : DIRECTIONS_BY_KEY[event.key];
    if (!direction) return;
    event.preventDefault();
    if (isToggleKey && keyboardPen.extendStroke) return liftKeyboardPen();
    const cell = keyboardPen.cell.map((coordinate, axis) =>
      clamp(coordinate + CELLS_PER_KEY_PRESS * direction[axis], 0, PEN_GRID_SIZE - 1),
    ) as Vector;
    const extendStroke = isToggleKey ? beginStroke() : keyboardPen.extendStroke;
    extendStroke?.(cell);
    setKeyboardPen({ cell, extendStroke });
  }

  const [x, y] = keyboardPen.cell.map((coordinate) => `${(100 * (coordinate + 0.5)) / PEN_GRID_SIZE}%`);
  return (
    <button
      type="button"
      class="pointer-tool pen"
      aria-label="Pen: arrow keys move it, and Space lowers or lifts it"
      aria-pressed={!!keyboardPen.extendStroke}
      style={{ "--x": x, "--y": y }}
      onKeyDown={handleKeyDown}
      onBlur={liftKeyboardPen}
      {...dragAttributes}
    />
  );
}
