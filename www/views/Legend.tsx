import type { Series } from "../client/index.ts";
import { getRoleColour } from "./colours.ts";
import "./plot.css";

/** One entry per distinct label in `series`, and one for the previous run's curves if `hasPreviousRun`. */
export function Legend({ series, hasPreviousRun = false }: { series: Series[]; hasPreviousRun?: boolean }) {
  const seriesByLabel = new Map(series.filter(({ label }) => label).map((entry) => [entry.label, entry]));
  if (seriesByLabel.size === 0 && !hasPreviousRun) return null;
  return (
    <ul class="legend">
      {[...seriesByLabel].map(([label, { stroke: style, tone: colourRole }]) => (
        <li key={label}>
          <i class={style} style={{ color: getRoleColour(colourRole) }} />
          {style === "aside" ? `${label} (right scale)` : label}
        </li>
      ))}
      {hasPreviousRun && (
        <li>
          <i class="previous-run" />
          Previous run
        </li>
      )}
    </ul>
  );
}
