import type { Grade, LaneView as LaneViewData, ReferenceMetric } from "../client/index.ts";
import { isControlVisible } from "../common/pageOptions.ts";
import { Control } from "../ui/Control.tsx";
import { useParameterEditor } from "../ui/parameterEditor.ts";
import "./lane.css";

const formatPercentage = (fraction: number) => `${100 * fraction}%`;

/** The header of a lane: its switches, its scores, and its grade in an exercise. */
export function LaneView({ lane }: { lane: LaneViewData }) {
  const { controlKeys, accuracy, baselines, effectiveRank, grade } = lane;
  const { params } = useParameterEditor();
  return (
    <>
      {grade ? (
        <GradeReport grade={grade} />
      ) : (
        <div class="lane-controls">
          {params
            .filter((param) => controlKeys.includes(param.name) && isControlVisible(param))
            .map((param) => (
              <Control key={param.name} param={param} />
            ))}
        </div>
      )}
      <dl class="lane-scores">
        {accuracy && <LaneScore metric={accuracy} decimalCount={3} />}
        <LaneScore metric={effectiveRank} decimalCount={1} />
      </dl>
      {accuracy && <AccuracyBar accuracy={accuracy.value} baselines={baselines} />}
    </>
  );
}

function LaneScore({ metric, decimalCount }: { metric: ReferenceMetric; decimalCount: number }) {
  return (
    <div title={metric.help}>
      <dt>{metric.label}</dt>
      <dd translate={false}>{metric.value.toFixed(decimalCount)}</dd>
    </div>
  );
}

/** A bar from 0 to 1, with a labelled mark at each baseline. */
function AccuracyBar({ accuracy, baselines }: { accuracy: number; baselines: ReferenceMetric[] }) {
  const description = baselines.map(({ label, value }) => `${label} ${value.toFixed(3)}`).join(", ");
  const [first, middle, last] = baselines.map(({ value }) => value);
  const isMiddleNearLast = Math.abs(middle - last) < Math.abs(middle - first);
  return (
    <div
      class={`accuracy-bar ${isMiddleNearLast ? "middle-near-last" : ""}`}
      role="img"
      aria-label={description}
      title={description}
    >
      <i style={{ width: formatPercentage(accuracy) }} />
      {baselines.map(({ label, value }) => (
        <span key={label} style={{ "--position": formatPercentage(value) }}>
          <small>{label}</small>
        </span>
      ))}
    </div>
  );
}

function GradeReport({ grade: { task, criteria } }: { grade: Grade }) {
  const isPassed = criteria.every(({ isMet }) => isMet);
  return (
    <div class={`grade ${isPassed ? "passed" : ""}`}>
      <p>
        <b role="status">{isPassed ? "Passed" : "Not yet"}</b> {task}
      </p>
      <ul>
        {criteria.map(({ text, isMet }) => (
          <li key={text}>
            <span class={isMet ? "met" : ""} role="img" aria-label={isMet ? "Met:" : "Not met:"}>
              {isMet ? "✓" : "✗"}
            </span>
            {text}
          </li>
        ))}
      </ul>
    </div>
  );
}
