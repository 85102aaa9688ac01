// A sweep's results as statistics, a plot and CSV.

import type { Param, Plot, Series } from "../../client/index.ts";
import { formatRecordsAsCsv } from "../../common/csv.ts";
import { formatLink } from "../../common/link.ts";
import { computeMean, computeSum } from "../../common/math.ts";
import { isNumeric } from "../../state/parameters.ts";
import { formatValue } from "../../state/parameterText.ts";
import { getTrialOverrides, type Sweep } from "./sweep.ts";

// In units of the x axis, on which the swept values are 1 apart.
const SINGLE_RUN_OFFSET = 0.12;
const ERROR_BAR_CAP_HALF_WIDTH = 0.04;

const LEADING_CSV_COLUMNS = [
  "parameter",
  "value",
  "seed",
  "status",
  "score",
  "objective",
  "step",
  "error",
  "link",
  "label",
  "measure",
];

/** The results at one value of the swept parameter. */
export interface ValueSummary {
  label: string;
  /** What the scores measure. `undefined` until a run at this value exists. */
  scoreLabel?: string;
  /** Of the trials that are done. */
  scores: number[];
  /** NaN if there are no scores. */
  mean: number;
  /** The sample standard deviation. NaN if there are fewer than two scores. */
  standardDeviation: number;
  /** Of the trials that failed. */
  errors: string[];
}

export function summariseSweep({ config, trials }: Sweep): ValueSummary[] {
  return config.values.map((value) => {
    const valueTrials = trials.filter((trial) => trial.value === value);
    const scores = valueTrials.flatMap(({ metrics }) => (metrics ? [metrics.score] : []));
    const mean = computeMean(scores);
    const variance = computeSum(scores.map((score) => (score - mean) ** 2)) / (scores.length - 1);
    const standardDeviation = scores.length > 1 ? Math.sqrt(variance) : Number.NaN;
    const errors = valueTrials.flatMap(({ error }) => error ?? []);
    const scoreLabel = valueTrials.find((trial) => trial.scoreLabel)?.scoreLabel;
    return { label: formatValue(config.param, value), scoreLabel, scores, mean, standardDeviation, errors };
  });
}

/** Groups `summaries` by what their scores measure. A value without a run yet joins the first group. */
export function groupByScoreLabel(summaries: ValueSummary[]): { scoreLabel: string; summaries: ValueSummary[] }[] {
  const scoreLabels = [...new Set(summaries.flatMap(({ scoreLabel }) => scoreLabel ?? []))];
  if (scoreLabels.length === 0) return [{ scoreLabel: "Score", summaries }];
  return scoreLabels.map((scoreLabel) => ({
    scoreLabel,
    summaries: summaries.filter((summary) => (summary.scoreLabel ?? scoreLabels[0]) === scoreLabel),
  }));
}

/** Returns a capped vertical bar at `x`, as one polyline. */
function buildErrorBar({ x, mean, standardDeviation }: ValueSummary & { x: number }): Series {
  const left = x - ERROR_BAR_CAP_HALF_WIDTH;
  const right = x + ERROR_BAR_CAP_HALF_WIDTH;
  const low = mean - standardDeviation;
  const high = mean + standardDeviation;
  return {
    label: "± 1 standard deviation",
    stroke: "line",
    tone: "accent",
    x: [left, right, x, x, left, right],
    y: [low, low, low, high, high, high],
  };
}

/** Plots each run's score against the swept value, with the mean and an error bar at each value. */
export function buildSweepPlot(param: Param, scoreLabel: string, valueSummaries: ValueSummary[]): Plot {
  const summaries = valueSummaries.map((summary, x) => ({ ...summary, x }));
  const scoredSummaries = summaries.filter(({ scores }) => scores.length > 0);
  const meanPoints = { x: scoredSummaries.map(({ x }) => x), y: scoredSummaries.map(({ mean }) => mean) };
  const runPoints = {
    x: summaries.flatMap(({ x, scores }) => scores.map(() => x + SINGLE_RUN_OFFSET)),
    y: summaries.flatMap(({ scores }) => scores),
  };
  const meanLine: Series[] = isNumeric(param) ? [{ label: "", stroke: "dashed", tone: "accent", ...meanPoints }] : [];
  return {
    x: {
      label: param.label + (param.unit && ` (${param.unit})`),
      range: undefined,
      categories: summaries.map(({ label }) => label),
    },
    y: { label: scoreLabel, range: [0, 1], categories: [] },
    series: [
      { label: "One run", stroke: "cloud", tone: "ink", ...runPoints },
      ...meanLine,
      ...summaries.filter(({ scores }) => scores.length > 1).map(buildErrorBar),
      { label: "Mean", stroke: "dots", tone: "accent", ...meanPoints },
    ],
    markers: summaries
      .filter(({ errors }) => errors.length > 0)
      .map(({ x, errors }) => ({ x, label: `${errors.length} failed` })),
    drag: undefined,
  };
}

/** Writes one row per trial, whatever its status, with the link that repeats it. */
export function formatSweepAsCsv({ config, trials }: Sweep): string {
  const records = trials.map((trial) => {
    const { value, seed, status, metrics, error, scoreLabel: measure } = trial;
    const label = formatValue(config.param, value);
    const link = formatLink(config.experiment.id, getTrialOverrides(config, trial));
    // The parameter's name is a field, not a column name, since it may equal a metric's, as `objective` does.
    return { ...metrics, parameter: config.param.name, value, seed, status, error, link, label, measure };
  });
  return formatRecordsAsCsv(records, LEADING_CSV_COLUMNS);
}
