// Computes the embeddings of a file's examples, and formats them as CSV or .npy.
import type { CoreArray, Model } from "../../www/client/index.ts";
import { runOperation } from "../../www/client/operations.ts";
import { formatRowsAsCsv } from "../../www/common/csv.ts";
import type { FileParts } from "../outputFiles.ts";
import type { RecordLabels } from "./inputFile.ts";
import { findCompleteExamples, selectExamples } from "./missingValues.ts";
import { splitSequences } from "./sequences.ts";

/** The inputs of one view, for every example of a file. */
export interface ViewInputs {
  /** Absent where one encoder takes the whole example, as for images and series. */
  view?: number;
  array: CoreArray;
  /** Present if the examples are time steps. */
  sequenceLengths?: number[];
}

/** One view's outputs. They are NaN for an example with a missing value. */
export interface ViewEmbeddings {
  view?: number;
  /** `[examples, outputSize]`. */
  data: Float32Array;
  shape: [number, number];
  /** The cluster index of each example, if the model has clusters. */
  clusters?: Float32Array;
  incompleteCount: number;
}

export const VIEW_NAMES = ["A", "B"];
/** Returns "View A", "View B", or for the one view of a series, "Series". */
export const formatViewName = (view?: number) => (view === undefined ? "Series" : `View ${VIEW_NAMES[view]}`);
/** This many significant digits identify any 32-bit float. */
const FLOAT32_DIGIT_COUNT = 9;
/** In characters. */
const CSV_PART_LENGTH = 1 << 16;

/** Encodes the complete examples of `array`, and keeps each at its index. */
export async function computeEmbeddings(
  model: Model,
  { view, array, sequenceLengths }: ViewInputs,
): Promise<ViewEmbeddings> {
  const { outputSize } = model;
  const [exampleCount] = array.shape;
  const indices = findCompleteExamples([array]);
  const inputs = selectExamples(array, indices);
  const options = { view, sequenceLengths: splitSequences(sequenceLengths, indices) };
  const outputs = await model.encodeBatch(inputs, options);
  const clusterIndices = model.config.clusterCount ? await model.assignClusters(inputs, options) : undefined;
  const data = new Float32Array(exampleCount * outputSize).fill(Number.NaN);
  const clusters = clusterIndices && new Float32Array(exampleCount).fill(Number.NaN);
  for (const [outputIndex, index] of indices.entries()) {
    data.set(outputs.data.subarray(outputIndex * outputSize, (outputIndex + 1) * outputSize), index * outputSize);
    if (clusters) clusters[index] = clusterIndices[outputIndex];
  }
  return { view, data, shape: [exampleCount, outputSize], clusters, incompleteCount: exampleCount - indices.length };
}

/** Returns a .npy file of `float32`. */
export async function formatNpy({ data, shape }: CoreArray): Promise<FileParts> {
  return [(await runOperation("writeNpy", { data, shape })).bytes];
}

function listOutputNames({ view, shape, clusters }: ViewEmbeddings): string[] {
  const viewName = view === undefined ? undefined : VIEW_NAMES[view];
  const outputNames = Array.from({ length: shape[1] }, (_, index) => `${viewName ?? "embedding"}${index + 1}`);
  return clusters ? [`cluster${viewName ?? ""}`, ...outputNames] : outputNames;
}

/** A column of the input whose name is taken gets the suffix " (yours)". */
function buildHeader(labelNames: string[], outputNames: string[]): string[] {
  const header: string[] = [];
  for (let name of labelNames) {
    while (header.includes(name) || outputNames.includes(name)) name += " (yours)";
    header.push(name);
  }
  return [...header, ...outputNames];
}

const formatFloat = (value: number) => (Number.isNaN(value) ? "" : Number(value.toPrecision(FLOAT32_DIGIT_COUNT)));

/** Returns the cells of one example, each after a comma. */
function formatCells({ data, shape: [, outputSize], clusters }: ViewEmbeddings, exampleIndex?: number): string {
  if (exampleIndex === undefined) return ",".repeat(outputSize + (clusters ? 1 : 0));
  let text = clusters ? `,${formatFloat(clusters[exampleIndex])}` : "";
  for (let index = 0; index < outputSize; index++) text += `,${formatFloat(data[exampleIndex * outputSize + index])}`;
  return text;
}

/** Returns a CSV file: for each of the records of `labels`, the cluster and the outputs in each of `views`. */
export function* formatCsv(labels: RecordLabels, views: ViewEmbeddings[]): Generator<string> {
  let part = formatRowsAsCsv([buildHeader(labels.header, views.flatMap(listOutputNames))]);
  for (const { text, exampleIndex } of labels.records) {
    part += `${text}${views.map((view) => formatCells(view, exampleIndex)).join("")}\r\n`;
    if (part.length < CSV_PART_LENGTH) continue;
    yield part;
    part = "";
  }
  yield part;
}
