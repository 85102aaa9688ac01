import { useState } from "preact/hooks";
import type { Matrix, Panel, Plot, Series } from "../../client/index.ts";
import { formatInteger, truncateList } from "../../common/format.ts";
import type { CurvesByPanel } from "../../state/curves.ts";
import { getFileNames } from "../../state/loadedFiles.ts";
import { formatParameters } from "../../state/parameterText.ts";
import type { DisplayState } from "../../state/sessionState.ts";
import { Dialog } from "../../ui/Dialog.tsx";
import { useAnimationClock } from "../../views/animationClock.ts";
import { ExportableChart } from "../../views/ExportableChart.tsx";
import { formatMatrixAsCsv, formatPlotAsCsv } from "./chartCsv.ts";
import { formatFileStem } from "./runFiles.ts";

interface Chart {
  panelId: string;
  title: string;
  view: Plot | Matrix;
}

/** Returns the plots and matrices among `panels`, with the previous run's curves, and animations at `frameIndex`. */
function listCharts(panels: Panel[], previousCurves: CurvesByPanel, frameIndex: number): Chart[] {
  return panels.flatMap(({ id: panelId, title, view }): Chart[] => {
    const frame = view.kind === "film" ? view.frames[frameIndex % view.frames.length] : view;
    if (frame.kind === "matrix") return [{ panelId, title, view: frame }];
    if (frame.kind !== "plot" && frame.kind !== "history") return [];
    const previousSeries = (previousCurves[panelId] ?? []).map(
      (series): Series => ({ ...series, label: "Previous run", tone: "muted" }),
    );
    return [{ panelId, title, view: { ...frame, series: [...previousSeries, ...frame.series] } }];
  });
}

/** Names the experiment, its files and overridden parameters, the seed and the step. */
function formatSubtitle({ experiment, overrides, values, files }: DisplayState, step: number): string {
  const overriddenParams = experiment.params.filter(({ name }) => name in overrides && name !== "seed");
  const settings = truncateList([...getFileNames(files), ...formatParameters(overriddenParams, values)], 3);
  return [experiment.title, settings, `seed ${values.seed}`, `step ${formatInteger(step)}`].filter(Boolean).join(", ");
}

/** Lets the user choose one of the current charts and download it. */
export function ChartDialog({ state, onClose }: { state: DisplayState; onClose(): void }) {
  const { snapshot, previousCurvesByPanel } = state;
  // Animations stay at the frame that was shown when the dialog opened.
  const [frameIndex] = useState(useAnimationClock().frameIndex);
  const [selectedPanelId, setSelectedPanelId] = useState("score");
  const charts = listCharts(snapshot?.panels ?? [], previousCurvesByPanel, frameIndex);
  const chart = charts.find(({ panelId }) => panelId === selectedPanelId) ?? charts.at(0);
  return (
    <Dialog title="Export a chart" onClose={onClose}>
      <label class="field">
        Chart
        <select value={chart?.panelId} onChange={(event) => setSelectedPanelId(event.currentTarget.value)}>
          {charts.map(({ panelId, title }) => (
            <option key={panelId} value={panelId}>
              {title}
            </option>
          ))}
        </select>
      </label>
      {chart && snapshot && (
        <ExportableChart
          view={chart.view}
          title={chart.panelId === "score" ? snapshot.scoreLabel : chart.title}
          subtitle={formatSubtitle(state, snapshot.step)}
          fileStem={`${formatFileStem(state)}-${chart.panelId}`}
          buildCsv={() =>
            "cells" in chart.view
              ? formatMatrixAsCsv(chart.view, chart.panelId === "confusion")
              : formatPlotAsCsv(chart.view)
          }
        />
      )}
    </Dialog>
  );
}
