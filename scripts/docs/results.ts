// Formats docs/results.md.
import type { ExperimentInfo, Snapshot } from "../../www/client/index.ts";
import { computeMean, computeMedian } from "../statistics.ts";
import { formatTable } from "./markdown.ts";

/** The number of seeds for the default preset, and for each other preset. */
export const SEED_COUNTS = { default: 20, other: 5 };

/** Experiments that are left out unless they are named, since all their presets and seeds would take an hour. */
export const BENCHMARKED_IDS = ["images", "objectives", "video"];

/** The final state of one training run. */
export interface RunResult {
  preset: string;
  /** The run's metrics, and the terms of its objective. */
  metrics: Record<string, number>;
  details: Pick<Snapshot, "scoreLabel" | "given" | "readouts">;
}

const formatNumber = (value: number) => value.toFixed(Math.abs(value) >= 100 ? 0 : 3).replace(/^-(0\.0+)$/, "$1");
const formatMedian = (values: number[]) => formatNumber(computeMedian(values));
const formatRange = (values: number[]) =>
  `${formatNumber(Math.min(...values))} to ${formatNumber(Math.max(...values))}`;

const INTRODUCTION = `# Results

\`npm run reproduce\` writes this page; \`npm run reproduce -- shift\` rewrites one section. Each default is trained with
seeds 1 to ${SEED_COUNTS.default} and each other preset with seeds 1 to ${SEED_COUNTS.other}, in Node on the CPU, to the end of its schedule. Figures
are medians over the seeds, on held-out examples. A control is meant to fail. The slower experiments have their own
benchmarks and pages: ${BENCHMARKED_IDS.map((id) => `[\`${id}\`](${id}.md)`).join(", ")}.

Chapters 3 to 5 of Becker's thesis were not available to this project. Sizes and settings that are not credited to a
paper are its own choices, and a preset that follows a paper is a reconstruction.`;

export function formatResultsPage(sections: string[]): string {
  return `${[INTRODUCTION, ...sections].join("\n\n")}\n`;
}

/** Splits an existing results `page` into its sections, by experiment id. */
export function parseSections(page: string): Map<string | undefined, string> {
  const sections = page.split(/^(?=## )/m).slice(1);
  return new Map(sections.map((section) => [/`(\w+)`/.exec(section)?.[1], section.trim()]));
}

/** Formats one experiment's section from the `results` of all its presets and seeds. */
export function formatResultsSection(
  { id, title, presetDetails, paper }: ExperimentInfo,
  results: RunResult[],
): string {
  const getPresetResults = (preset: string) => results.filter((result) => result.preset === preset);
  const collectMetric = (preset: string, key: string) => getPresetResults(preset).map(({ metrics }) => metrics[key]);
  const defaultResults = getPresetResults("default");
  const { scoreLabel, given: supervisionNote, readouts } = defaultResults[0].details;

  const referenceMetrics = readouts.map(({ label }, index) => {
    return `${label}: ${formatMedian(defaultResults.map(({ details }) => details.readouts[index].value))}.`;
  });
  const presetRows = presetDetails.map(({ name, label, control: isControl }) => {
    const scores = collectMetric(name, "score");
    return [
      `\`${name}\``,
      isControl ? `Control: ${label}` : label,
      formatMedian(scores),
      formatNumber(computeMean(scores)),
      formatRange(scores),
      formatMedian(collectMetric(name, "objective")),
    ];
  });
  const publishedRows = paper.figures.map(({ label, preset, metric, published }) => {
    const values = collectMetric(preset, metric);
    const publishedText = published === undefined ? "" : formatNumber(published);
    return [label, `\`${preset}\``, publishedText, formatMedian(values), formatRange(values)];
  });
  const publishedHeader = ["Quantity", "Preset", "Published", "Median", "Range"];
  return [
    `## ${title} (\`${id}\`)`,
    `Source: ${paper.source}. Score: ${scoreLabel[0].toLowerCase()}${scoreLabel.slice(1)}. ${supervisionNote}`,
    formatTable(["Preset", "", "Score", "Mean", "Range of scores", "Objective"], presetRows),
    `Reference metrics for the default. ${referenceMetrics.join(" ")}`,
    ...(publishedRows.length > 0 ? [formatTable(publishedHeader, publishedRows)] : []),
    "The default departs from the source in these ways:",
    paper.departures.map((departure) => `- ${departure}`).join("\n"),
  ].join("\n\n");
}
