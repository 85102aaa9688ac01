import { useLayoutEffect, useState } from "preact/hooks";
import type { EmbeddingQuery } from "../client/index.ts";
import { formatSignificant } from "../common/format.ts";
import type { Colouring } from "./embeddingColours.ts";

interface EmbeddingLegendProps {
  colouring: Colouring;
  query?: EmbeddingQuery;
  onHighlight(level?: number): void;
}

/** A colour bar, or one button per category. A category is highlighted while its button is pressed or hovered. */
export function EmbeddingLegend({ colouring, query, onHighlight }: EmbeddingLegendProps) {
  const { names, colours, range, hasMissingValues } = colouring;
  const [pressedLevel, setPressedLevel] = useState<number>();
  const [hoveredLevel, setHoveredLevel] = useState<number>();
  const highlightedLevel = [hoveredLevel, pressedLevel].find((level) => level !== undefined && level < names.length);
  useLayoutEffect(() => onHighlight(highlightedLevel), [highlightedLevel]);
  return (
    <fieldset class="embedding-legend" aria-label="Legend">
      {names.map((name, level) => (
        <button
          key={level}
          type="button"
          aria-pressed={level === pressedLevel}
          onClick={() => setPressedLevel(level === pressedLevel ? undefined : level)}
          onPointerEnter={() => setHoveredLevel(level)}
          onPointerLeave={() => setHoveredLevel(undefined)}
        >
          <i class="cluster-swatch" style={{ background: colours[level] }} />
          {name}
        </button>
      ))}
      {range && (
        <span>
          {formatSignificant(range[0])}
          <i class="colour-bar" style={{ background: `linear-gradient(to right, ${colours.slice(0, -1)})` }} />
          {formatSignificant(range[1])}
        </span>
      )}
      {hasMissingValues && (
        <span>
          <i class="cluster-swatch" style={{ background: colours.at(-1) }} /> {range ? "Missing" : "Other or none"}
        </span>
      )}
      {query && (
        <span>
          <i class={`query-swatch ${query.thumbnail ? "" : "round"}`} /> {query.label}
        </span>
      )}
    </fieldset>
  );
}
