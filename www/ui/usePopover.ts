import { useEffect, useRef, useState } from "preact/hooks";

/**
 * The state of a popover that closes on Escape, and on a click or focus outside it. Attach `buttonRef` to its button,
 * and `containerRef` to an element that contains both.
 */
export function usePopover() {
  const [isOpen, setIsOpen] = useState(false);
  const containerRef = useRef<HTMLDivElement>(null);
  const buttonRef = useRef<HTMLButtonElement>(null);

  function closeAndRefocus() {
    setIsOpen(false);
    buttonRef.current?.focus();
  }

  useEffect(() => {
    if (!isOpen) return;
    const listeners = new AbortController();
    const closeIfOutside = ({ target }: Event) => containerRef.current?.contains(target as Node) || setIsOpen(false);
    addEventListener("pointerdown", closeIfOutside, listeners);
    addEventListener("focusin", closeIfOutside, listeners);
    addEventListener("keydown", ({ key }) => key === "Escape" && closeAndRefocus(), listeners);
    return () => listeners.abort();
  }, [isOpen]);

  return { isOpen, containerRef, buttonRef, toggleOpen: () => setIsOpen(!isOpen), closeAndRefocus };
}
