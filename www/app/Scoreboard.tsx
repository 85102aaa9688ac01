import type { Snapshot } from "../client/index.ts";
import { formatDecimal } from "../common/format.ts";
import { Sparkline } from "../views/Sparkline.tsx";

/**
 * The score, with its baselines, a note on what was supervised, and any warning. `isStale` hides the score and warning.
 */
export function Scoreboard({ snapshot, isStale }: { snapshot: Snapshot; isStale: boolean }) {
  const { metrics, scoreLabel, panels, readouts: referenceMetrics, given: supervisionNote, notice: warning } = snapshot;
  const learningCurve = panels.map(({ view }) => view).findLast((view) => view.kind === "history");
  return (
    <div class="scoreboard">
      <div class="score">
        <output aria-label="Score" aria-live="off" translate={false}>
          {isStale ? "" : metrics.score?.toFixed(3)}
        </output>
        <span>{scoreLabel}</span>
        {learningCurve && <Sparkline plot={learningCurve} />}
      </div>
      <dl>
        {referenceMetrics.map(({ label, value, help }, index) => (
          <div key={label}>
            <dt>
              <button type="button" aria-describedby={`reference-metric-${index}`}>
                {label}
              </button>
              <span class="help" role="tooltip" id={`reference-metric-${index}`}>
                {help}
              </span>
            </dt>
            <dd>{formatDecimal(value, 3)}</dd>
          </div>
        ))}
      </dl>
      <p class="supervision-note">{supervisionNote}</p>
      <div aria-live="polite">{warning && !isStale && <p class="warning">{warning}</p>}</div>
    </div>
  );
}
