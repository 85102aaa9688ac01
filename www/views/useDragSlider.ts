import { useRef } from "preact/hooks";
import { isNumeric } from "../state/parameters.ts";
import { useParameterEditor } from "../ui/parameterEditor.ts";
import { computeStepSize, snapValue } from "../ui/sliderRange.ts";

/** Lengths are in the element's own CSS pixels. */
interface DragState {
  /** The pointer's distance from the element's left edge. */
  x: number;
  /** The pointer's displacement since the drag began. */
  deltaX: number;
  elementWidth: number;
  /** The parameter's value when the drag began. */
  startValue: number;
}

/** A pointer that moves no further than this is clicking, not dragging. */
const DRAG_THRESHOLD_PX = 4;
/** An arrow key crosses the parameter's range in at most this many presses. */
const MAX_KEY_PRESS_COUNT = 40;

const STEP_COUNTS_BY_KEY: Record<string, number> = {
  ArrowLeft: -1,
  ArrowDown: -1,
  ArrowRight: 1,
  ArrowUp: 1,
  Home: -Infinity,
  End: Infinity,
};

/** Returns the viewport pixels per CSS pixel of `element`, which exceeds 1 in projector mode. */
export const getZoomFactor = (element: HTMLElement) => element.getBoundingClientRect().width / element.offsetWidth;

/**
 * Makes a view a slider for the numeric parameter `paramName`. Returns attributes for pointer input, and a function
 * that gives those for keyboards and screen readers, or `undefined` if there is no such parameter.
 */
export function useDragSlider(paramName: string | undefined, computeValue: (drag: DragState) => number) {
  const { params, values, setValue } = useParameterEditor();
  const dragStartRef = useRef<{ clientX: number; value: number } | undefined>(undefined);
  const param = params.find(({ name }) => name === paramName);
  if (!param || !isNumeric(param)) return undefined;

  const value = Number(values[param.name]);
  const setSnappedValue = (rawValue: number) => {
    const snappedValue = snapValue(param, rawValue);
    if (snappedValue !== value) setValue(param.name, snappedValue);
  };
  const updateDrag = (event: PointerEvent) => {
    const dragStart = dragStartRef.current;
    if (!dragStart) return;
    const element = event.currentTarget as HTMLElement;
    const zoomFactor = getZoomFactor(element);
    const x = (event.clientX - element.getBoundingClientRect().left) / zoomFactor;
    const deltaX = (event.clientX - dragStart.clientX) / zoomFactor;
    // Capturing any sooner would take clicks away from buttons inside the view.
    if (Math.abs(deltaX) > DRAG_THRESHOLD_PX) element.setPointerCapture(event.pointerId);
    setSnappedValue(computeValue({ x, deltaX, elementWidth: element.offsetWidth, startValue: dragStart.value }));
  };
  const endDrag = () => {
    dragStartRef.current = undefined;
  };

  return {
    pointerAttributes: {
      onPointerDown(event: PointerEvent) {
        if (event.button !== 0) return;
        dragStartRef.current = { clientX: event.clientX, value };
        if (event.pointerType === "mouse") updateDrag(event);
      },
      onPointerMove: (event: PointerEvent) => (event.buttons ? updateDrag(event) : endDrag()),
      onPointerUp(event: PointerEvent) {
        updateDrag(event);
        endDrag();
      },
      onPointerCancel: endDrag,
    },
    getSliderAttributes: (viewDescription: string) => ({
      role: "slider" as const,
      tabIndex: 0,
      "aria-label": `${param.label}, on the figure. ${viewDescription}`,
      "aria-valuemin": param.min,
      "aria-valuemax": param.max,
      "aria-valuenow": value,
      onKeyDown(event: KeyboardEvent) {
        const stepCount = STEP_COUNTS_BY_KEY[event.key];
        if (!stepCount) return;
        event.preventDefault();
        const stepSize = Math.max(computeStepSize(param), (param.max - param.min) / MAX_KEY_PRESS_COUNT);
        setSnappedValue(value + stepCount * stepSize);
      },
    }),
  };
}
