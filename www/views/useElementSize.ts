import { useLayoutEffect, useRef, useState } from "preact/hooks";

/** Tracks the size, in CSS pixels, of the element that `ref` is attached to. It is 0 by 0 in the first render. */
export function useElementSize() {
  const ref = useRef<HTMLDivElement>(null);
  const [size, setSize] = useState({ width: 0, height: 0 });
  useLayoutEffect(() => {
    const element = ref.current;
    if (!element) return;
    const measureElement = () => setSize({ width: element.clientWidth, height: element.clientHeight });
    const observer = new ResizeObserver(measureElement);
    observer.observe(element);
    measureElement();
    return () => observer.disconnect();
  }, []);
  return { ref, ...size };
}
