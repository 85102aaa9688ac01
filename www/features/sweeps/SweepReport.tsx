import { Fragment } from "preact";
import type { Param } from "../../client/index.ts";
import { formatDecimal } from "../../common/format.ts";
import { computeSum } from "../../common/math.ts";
import { replaceKeysWithLabels } from "../../state/parameterText.ts";
import { ExportableChart } from "../../views/ExportableChart.tsx";
import type { Sweep, Trial } from "./sweep.ts";
import { describeFixedSettings } from "./sweepConfig.ts";
import {
  buildSweepPlot,
  formatSweepAsCsv,
  groupByScoreLabel,
  summariseSweep,
  type ValueSummary,
} from "./sweepResults.ts";

const formatStatistic = (value: number) => (Number.isNaN(value) ? "–" : formatDecimal(value, 3));

/** Returns text such as "4 of 6 runs done, 2 failed". */
function formatProgress(trials: Trial[]): string {
  const countTrials = (status: string) => trials.filter((trial) => trial.status === status).length;
  const otherCounts = ["failed", "cancelled"].filter(countTrials).map((status) => `${countTrials(status)} ${status}`);
  return [`${countTrials("done")} of ${trials.length} runs done`, ...otherCounts].join(", ");
}

/** The progress of `sweep`, with a button that cancels it. */
export function SweepStatus({ sweep }: { sweep: Sweep }) {
  const { trials } = sweep;
  return (
    <div class="sweep-status">
      {sweep.isRunning && (
        <button type="button" onClick={() => sweep.cancel()}>
          Cancel
        </button>
      )}
      <div class="progress">
        <span role="status">{formatProgress(trials)}</span>
        <progress aria-label="Sweep" value={computeSum(trials.map(({ progress }) => progress))} max={trials.length} />
      </div>
    </div>
  );
}

/** The results of `sweep` so far. Scores that measure different quantities get separate charts and tables. */
export function SweepReport({ sweep }: { sweep: Sweep }) {
  const { experiment, param, seeds } = sweep.config;
  const seedsText = seeds.length > 1 ? `seeds ${seeds[0]} to ${seeds.at(-1)}` : `seed ${seeds[0]}`;
  const groups = groupByScoreLabel(summariseSweep(sweep));
  return (
    <div class="sweep-report">
      {groups.map(({ scoreLabel, summaries }, index) => (
        <Fragment key={index}>
          <ExportableChart
            view={buildSweepPlot(param, scoreLabel, summaries)}
            title={`${scoreLabel}, by “${param.label}”`}
            subtitle={`${experiment.title}, ${describeFixedSettings(sweep.config)}, ${seedsText}, held out`}
            fileStem={`${experiment.id}-sweep-${param.name}${index > 0 ? `-${index + 1}` : ""}`}
            buildCsv={() => formatSweepAsCsv(sweep)}
          />
          <SummaryTable param={param} params={experiment.params} summaries={summaries} />
        </Fragment>
      ))}
    </div>
  );
}

/** `param` is the swept one of the experiment's `params`. */
function SummaryTable({ param, params, summaries }: { param: Param; params: Param[]; summaries: ValueSummary[] }) {
  const formatErrors = (errors: string[]) => replaceKeysWithLabels([...new Set(errors)].join(" "), params);
  return (
    <table>
      <thead>
        <tr>
          {[param.label, "Mean", "Standard deviation", "Runs"].map((heading) => (
            <th key={heading} scope="col">
              {heading}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {summaries.map(({ label, mean, standardDeviation, scores, errors }) => (
          <tr key={label}>
            <th scope="row">{label}</th>
            <td>{formatStatistic(mean)}</td>
            <td>{formatStatistic(standardDeviation)}</td>
            <td>
              {scores.length}
              {errors.length > 0 && (
                <span class="failed">{` and ${errors.length} failed. ${formatErrors(errors)}`}</span>
              )}
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
