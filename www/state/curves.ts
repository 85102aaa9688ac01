// Learning curves that are carried from one run to the charts of another.

import type { Plot, Series, Snapshot } from "../client/index.ts";

/** Curves by the quantity that they measure. Other settings may plot another quantity in the same panel. */
export type CurvesByQuantity = Record<string, Series[] | undefined>;

/** Curves by the id of the panel that draws them. */
export type CurvesByPanel = Record<string, Series[] | undefined>;

/** Returns the series of `plot` in the accent colour: in a learning curve, the held-out ones. */
export const getAccentedSeries = (plot: Plot) => plot.series.filter(({ tone }) => tone === "accent");

/** Lists the snapshot's plots over training steps, each with a key for the quantity on its y axis. */
function listHistoryPlots({ panels, scoreLabel }: Snapshot) {
  return panels.flatMap(({ id, view }) => {
    if (view.kind !== "history") return [];
    return [{ panelId: id, plot: view, quantity: `${id} ${id === "score" ? scoreLabel : view.y.label}` }];
  });
}

/** Returns the held-out learning curves of `snapshot`. */
export function extractCurves(snapshot: Snapshot): CurvesByQuantity {
  return Object.fromEntries(
    listHistoryPlots(snapshot).map(({ quantity, plot }) => [quantity, getAccentedSeries(plot)]),
  );
}

/** Assigns each of another run's `curves` to the panel of `snapshot` that plots the same quantity, if there is one. */
export function matchCurvesToPanels(curves: CurvesByQuantity, snapshot: Snapshot): CurvesByPanel {
  return Object.fromEntries(listHistoryPlots(snapshot).map(({ panelId, quantity }) => [panelId, curves[quantity]]));
}
