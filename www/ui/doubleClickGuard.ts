// Stops the second click of a double click from activating a button that the first click has put under the pointer.

/** A second click within this time and distance is a repeat, even if the browser does not count it as one. */
const REPEAT_INTERVAL_MS = 600;
const REPEAT_DISTANCE_PX = 20;

interface ButtonClick {
  event: MouseEvent;
  button: Element;
  name: string;
  /** The button's bounds at the time of the click. */
  bounds: DOMRect;
}

const getButtonName = (button: Element) => button.getAttribute("aria-label") ?? button.textContent;

/** Returns true if `event` is aimed at the button of `first`, wherever that is now. */
function isRepeatedClick(event: MouseEvent, { event: first, bounds }: ButtonClick): boolean {
  const { clientX: x, clientY: y } = event;
  const isInBounds = x >= bounds.left && x <= bounds.right && y >= bounds.top && y <= bounds.bottom;
  const isNear = Math.hypot(x - first.clientX, y - first.clientY) <= REPEAT_DISTANCE_PX;
  return isInBounds && isNear && (event.detail > 1 || event.timeStamp - first.timeStamp <= REPEAT_INTERVAL_MS);
}

/** Discards, anywhere on the page, a repeated click that reaches another button than the first click did. */
export function installDoubleClickGuard() {
  let lastClick: ButtonClick | undefined;

  function filterClick(event: MouseEvent) {
    // `detail` is 0 for a click that comes from the keyboard or a script.
    if (event.detail === 0) return;
    const button = (event.target as Element).closest("button");
    const isOtherButton = button && button !== lastClick?.button && getButtonName(button) !== lastClick?.name;
    if (isOtherButton && lastClick && isRepeatedClick(event, lastClick)) {
      event.preventDefault();
      event.stopPropagation();
      return;
    }
    lastClick = button
      ? { event, button, name: getButtonName(button), bounds: button.getBoundingClientRect() }
      : undefined;
  }

  addEventListener("click", filterClick, { capture: true });
}
