// Keyboard behaviour that the browser's defaults do not provide.

/**
 * Returns a `keydown` handler that calls `action` on Enter. It replaces the submission of a form, which an iframe's
 * sandbox blocks unless it has `allow-forms`.
 */
export const createEnterKeyHandler = (action: () => void) => (event: KeyboardEvent) => {
  if (event.key !== "Enter" || event.isComposing) return;
  event.preventDefault();
  action();
};

/** Focuses `element`, which need not be focusable, without scrolling to it. */
function focusContainer(element: HTMLElement) {
  if (!element.hasAttribute("tabindex")) {
    element.tabIndex = -1;
    element.addEventListener("blur", () => element.removeAttribute("tabindex"), { once: true });
  }
  element.focus({ preventScroll: true });
}

/** When the focused element is removed, focuses its nearest remaining ancestor, so that Tab continues from there. */
export function installFocusRecovery() {
  let focusPath: HTMLElement[] = [];
  addEventListener("focusin", (event) => {
    focusPath = event.composedPath().filter((target) => target instanceof HTMLElement);
  });
  new MutationObserver(() => {
    if (focusPath[0]?.isConnected !== false) return;
    const ancestor = focusPath.find(({ isConnected }) => isConnected);
    focusPath = [];
    if (ancestor && document.hasFocus() && document.activeElement === document.body) focusContainer(ancestor);
  }).observe(document.body, { childList: true, subtree: true });
}
