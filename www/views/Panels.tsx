import { useMemo } from "preact/hooks";
import type { Panel, Series, View } from "../client/index.ts";
import { isPanelVisible } from "../common/pageOptions.ts";
import type { CurvesByPanel } from "../state/curves.ts";
import { animationClock, useAnimationClock } from "./animationClock.ts";
import { Legend } from "./Legend.tsx";
import { PanelActions } from "./PanelActions.tsx";
import { PanelContent } from "./PanelContent.tsx";
import "./panels.css";

const getFirstFrame = (view: View): View => (view.kind === "film" ? view.frames[0] : view);
const getAspectRatio = (view: View) => (view.kind === "board" ? view.width ** 2 / view.pixels.length : undefined);
const hasPlaybackButtons = (view: View) => view.kind === "player" || (view.kind === "film" && view.controls);
const hasButtons = ({ view, actions }: Panel) => hasPlaybackButtons(view) || actions.length > 0;

/** Puts each panel in a row of its own, except that consecutive half-width panels share one in pairs. */
function groupIntoRows(panels: Panel[]): Panel[][] {
  const rows: Panel[][] = [];
  for (const panel of panels) {
    const lastRow = rows.at(-1);
    if (panel.half && lastRow?.length === 1 && lastRow[0].half) lastRow.push(panel);
    else rows.push([panel]);
  }
  return rows;
}

export interface PanelsProps {
  panels: Panel[];
  previousCurves?: CurvesByPanel;
}

/** A stack of panels, with one legend per row. Panels that the page options hide are omitted. */
export function Panels({ panels, previousCurves = {} }: PanelsProps) {
  return (
    <div class="panels">
      {groupIntoRows(panels.filter(isPanelVisible)).map((row) => {
        const firstView = getFirstFrame(row[0].view);
        return (
          <div
            key={row[0].id}
            class={`panel-row of-${firstView.kind}`}
            style={{ "--aspect-ratio": getAspectRatio(firstView) }}
          >
            {row.map((panel) => (
              <PanelFigure
                key={panel.id}
                panel={panel}
                previousCurves={previousCurves[panel.id]}
                hasButtonRow={row.some(hasButtons)}
              />
            ))}
            <Legend
              series={row.flatMap(({ view }) => ("series" in view ? view.series : []))}
              hasPreviousRun={row.some(({ id }) => previousCurves[id])}
            />
          </div>
        );
      })}
    </div>
  );
}

interface PanelFigureProps {
  panel: Panel;
  previousCurves?: Series[];
  /** True if either panel of the row has buttons, so that their views align. */
  hasButtonRow: boolean;
}

function PanelFigure({ panel, previousCurves, hasButtonRow }: PanelFigureProps) {
  const { id, title, caption, formula, view, actions } = panel;
  const content = useMemo(
    () => <PanelContent view={view} title={title} previousCurves={previousCurves} />,
    [view, title, previousCurves],
  );
  return (
    <figure class="panel" data-panel={id}>
      <figcaption>
        <h3>{title}</h3>
        {caption && <p>{caption}</p>}
        {formula && <PanelFormula formula={formula} />}
      </figcaption>
      <div class="panel-body">
        {content}
        {hasButtonRow && (
          <div class="actions">
            {hasPlaybackButtons(view) && <PlaybackButtons />}
            <PanelActions actions={actions} />
          </div>
        )}
      </div>
    </figure>
  );
}

/** Highlights the parts of `formula` that stand between asterisks. */
function PanelFormula({ formula }: { formula: string }) {
  return (
    <p class="formula">
      {formula.split("*").map((part, index) => (index % 2 ? <mark key={index}>{part}</mark> : part))}
    </p>
  );
}

function PlaybackButtons() {
  const { isPlaying } = useAnimationClock();
  return (
    <>
      <button type="button" onClick={animationClock.togglePlaying}>
        {isPlaying ? "Freeze" : "Play"}
      </button>
      <button type="button" onClick={animationClock.showNextFrame}>
        Next frame
      </button>
    </>
  );
}
