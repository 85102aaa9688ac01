// Formats the result of `fit` for the terminal.
import type { ClusterScores, Model } from "../../www/client/index.ts";
import { formatCount, formatRows } from "../terminal.ts";

const MAX_LISTED_OUTPUT_COUNT = 10;

/** Returns lines on the training, and a table of the held-out correlations of the model and of each baseline. */
export function formatMetrics({ metrics, backend }: Model): string[] {
  const { stepCount, trainingCount, testCount, correlations, baselines, summary } = metrics;
  const device = backend?.kind.toUpperCase();
  const lines = [
    `Trained for ${formatCount(stepCount, "step")} on ${formatCount(trainingCount, "example")}, on the ${device}.`,
  ];
  if (correlations.length > 0) {
    const outputIndices = [...correlations.keys()].slice(0, MAX_LISTED_OUTPUT_COUNT);
    const rows = [{ name: "this model", correlations }, ...baselines].map(({ name, correlations }) => [
      name,
      ...outputIndices.map((index) => (correlations[index]?.toFixed(3) ?? "").padStart(6)),
    ]);
    const header = ["output", ...outputIndices.map((index) => String(index + 1).padStart(6))];
    lines.push(`Correlation between the views, on ${formatCount(testCount, "held-out example")}:`);
    lines.push(...formatRows([header, ...rows]));
  }
  return [...lines, summary];
}

/** Returns a table of `scores`, if there are any. */
export function formatClusterScores(scores?: ClusterScores): string[] {
  if (!scores) return [];
  const rows = [
    ["this model", scores.accuracy.toFixed(3)],
    ["k-means on pixels", scores.pixelAccuracy.toFixed(3)],
    ["chance", scores.chanceAccuracy.toFixed(3)],
  ];
  return ["Clustering accuracy against the directory names, which training did not see:", ...formatRows(rows)];
}
