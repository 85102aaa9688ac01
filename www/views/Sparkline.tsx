import type { Plot } from "../client/index.ts";
import { getAccentedSeries } from "../state/curves.ts";
import { createScale } from "./axes.ts";
import { describePlot } from "./plotDescription.ts";
import { buildLinePath } from "./seriesPaths.ts";
import "./plot.css";

/** The accented series of `plot`, without axes, stretched to fill the element. */
export function Sparkline({ plot }: { plot: Plot }) {
  const curves = getAccentedSeries(plot);
  const xValues = curves.map(({ x }) => x);
  const yValues = curves.map(({ y }) => y);
  const xScale = createScale(plot.x, xValues, [0, 100]);
  const yScale = createScale(plot.y, yValues, [94, 6]);
  return (
    <svg class="sparkline" viewBox="0 0 100 100" preserveAspectRatio="none" role="img" aria-label={describePlot(plot)}>
      <path d={curves.map((curve) => buildLinePath(curve, xScale, yScale)).join("")} />
    </svg>
  );
}
