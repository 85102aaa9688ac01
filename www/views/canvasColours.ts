// The theme's colours for canvases of thumbnails, which cannot use CSS variables.

import { useEffect, useState } from "preact/hooks";
import { getClassColour } from "./colours.ts";
import "./cluster-colours.css";

/** The number of `--cluster-N` properties in cluster-colours.css. */
const PALETTE_SIZE = 10;

/** Returns the CSS colour of a cluster or class, or that of text if `index` is undefined or negative. */
export function getClusterColour(index = -1): string {
  if (index < 0) return "var(--text)";
  return index < PALETTE_SIZE ? `var(--cluster-${index})` : getClassColour(index);
}

/** Replaces a CSS variable in `colour` by its present value. */
export const resolveColour = (colour: string) =>
  colour.replace(/var\((.+)\)/, (_, name) => getComputedStyle(document.documentElement).getPropertyValue(name));

/** Returns true in the dark colour scheme, and renders the component again when the scheme changes. */
export function useIsDarkScheme(): boolean {
  const [query] = useState(() => matchMedia("(prefers-color-scheme: dark)"));
  const [isDark, setIsDark] = useState(query.matches);
  useEffect(() => {
    const handleChange = () => setIsDark(query.matches);
    query.addEventListener("change", handleChange);
    return () => query.removeEventListener("change", handleChange);
  }, [query]);
  return isDark;
}
