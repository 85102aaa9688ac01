// Builds the data set of `fit` from its files.
import { formatShape } from "../../www/client/arrays.ts";
import type { Dataset } from "../../www/client/index.ts";
import { formatCount } from "../terminal.ts";
import { isDirectory, readImageDirectory } from "./imageDirectory.ts";
import { type ColumnFile, type CsvFlags, readInputFile } from "./inputFile.ts";
import { findCompleteExamples, selectExamples } from "./missingValues.ts";
import { parseSequenceLengths, readSeriesFile, type SequenceFlags, splitSequences } from "./sequences.ts";
import { createColumnSource, createTensorSource, type Source } from "./source.ts";

export interface DataFlags extends CsvFlags, SequenceFlags {
  series?: boolean;
  frames?: boolean;
  columns?: string;
  "view-a"?: string;
  "view-b"?: string;
  "image-size"?: string;
}

export interface TrainingData {
  dataset: Dataset;
  /** One for each argument. */
  sources: Source[];
  /** Lines for the user, on what was left out of `dataset`. */
  notes: string[];
  /** For the model file: how `encode` must read missing values. */
  metadata: Record<string, string>;
  /** The default format of the embeddings. */
  format: "csv" | "npy";
}

const VIEW_FLAGS = ["view-a", "view-b"] as const;

const MAX_IMAGE_SIZE = 256;

function parseImageSize(text: string): number {
  if (/^[1-9]\d*$/.test(text) && Number(text) <= MAX_IMAGE_SIZE) return Number(text);
  throw new Error(`--image-size must be an integer from 1 to ${MAX_IMAGE_SIZE}, not "${text}".`);
}

function createImageData(source: Source, flags: DataFlags): TrainingData {
  const viewFlag = VIEW_FLAGS.find((flag) => flags[flag] !== undefined);
  if (viewFlag) throw new Error(`--${viewFlag} selects columns, so it does not apply to images.`);
  return { dataset: { images: source.views[0].array }, sources: [source], notes: [], metadata: {}, format: "csv" };
}

async function readFramesData([path, ...otherPaths]: string[], flags: DataFlags): Promise<TrainingData> {
  const tableFlag = (["series", "trial", "columns", ...VIEW_FLAGS] as const).find((flag) => flags[flag]);
  if (tableFlag) throw new Error(`--${tableFlag} does not apply to frames.`);
  const file = otherPaths.length > 0 || isDirectory(path) ? undefined : await readInputFile(path, [], flags);
  if (file?.format !== "tensor") {
    throw new Error("--frames takes one .npy file of [frames, height, width] or [frames, height, width, channels].");
  }
  const [frames, lengthList] = [file.array, flags["sequence-lengths"]];
  const sequenceLengths =
    lengthList === undefined ? undefined : parseSequenceLengths(lengthList, path, frames.shape[0], "frame");
  return { ...createImageData(createTensorSource(file), flags), dataset: { frames, sequenceLengths } };
}

async function readSeriesData([path, ...otherPaths]: string[], flags: DataFlags): Promise<TrainingData> {
  if (otherPaths.length > 0) throw new Error("A series is one file. Join recordings, and mark them in a trial column.");
  const viewFlag = VIEW_FLAGS.find((flag) => flags[flag] !== undefined);
  if (viewFlag) throw new Error(`--${viewFlag} does not apply to a series. Select its columns with --columns.`);
  const file = await readSeriesFile(path, [{ optionName: "--columns", columns: flags.columns ?? "" }], flags);
  const sources = [createColumnSource(file, [{ indices: file.viewIndices[0] }])];
  const { arrays, completeIndices, columnNames, metadata, ...data } = selectCompleteRows([file], sources, flags);
  const sequenceLengths = splitSequences(file.sequenceLengths, completeIndices);
  return {
    ...data,
    dataset: { series: arrays[0], sequenceLengths, columnNames: columnNames[0] },
    metadata: flags.trial === undefined ? metadata : { ...metadata, trial: flags.trial },
  };
}

/** Reads frames, a series, images, one file with the columns of both views, or a file for each view. */
export async function readTrainingData(paths: string[], flags: DataFlags): Promise<TrainingData> {
  if (flags.frames) return readFramesData(paths, flags);
  if (flags.series || (flags.trial ?? flags["sequence-lengths"]) !== undefined) return readSeriesData(paths, flags);
  if (flags.columns !== undefined) throw new Error("--columns needs --series. Two views take --view-a and --view-b.");
  if (paths.length === 1 && isDirectory(paths[0])) {
    const side = flags["image-size"] === undefined ? undefined : parseImageSize(flags["image-size"]);
    return createImageData(await readImageDirectory(paths[0], { side }), flags);
  }
  const requests = VIEW_FLAGS.map((flag) => ({ optionName: `--${flag}`, columns: flags[flag] ?? "" }));
  const files: ColumnFile[] = [];
  for (const [index, path] of paths.entries()) {
    const file = await readInputFile(path, paths.length === 1 ? requests : [requests[index]], flags);
    if (file.format === "tensor") {
      if (paths.length === 1) return createImageData(createTensorSource(file), flags);
      throw new Error(`${path}: A view's shape must be [examples, features], not ${formatShape(file.array.shape)}.`);
    }
    files.push(file);
  }
  return pairViews(files, flags);
}

/** Pairs the rows of both views by position. */
function pairViews(files: ColumnFile[], flags: CsvFlags): TrainingData {
  if (files.some(({ rowCount }) => rowCount !== files[0].rowCount)) {
    const counts = files.map(({ path, rowCount }) => `${path} has ${formatCount(rowCount, "row")}`);
    throw new Error(`Rows are paired by position, but ${counts.join(" and ")}.`);
  }
  const sources = files.map((file, fileIndex) =>
    createColumnSource(
      file,
      file.viewIndices.map((indices, index) => ({ view: fileIndex + index, indices })),
    ),
  );
  const { arrays, completeIndices: _, columnNames, ...data } = selectCompleteRows(files, sources, flags);
  return { ...data, dataset: { views: arrays, columnNames } };
}

/** Returns each view's array without the rows that have a missing value in any view, and describes the columns. */
function selectCompleteRows(files: ColumnFile[], sources: Source[], { missing }: CsvFlags) {
  const arrays = sources.flatMap(({ views }) => views.map(({ array }) => array));
  const completeIndices = findCompleteExamples(arrays);
  const incompleteCount = files[0].rowCount - completeIndices.length;
  const columnNames = files.flatMap(({ format, columns, viewIndices }) =>
    viewIndices.map((indices) =>
      // The names of a whole array's columns say nothing, and would match any wider array.
      format === "npy" && indices.length === columns.length ? [] : indices.map((index) => columns[index].name),
    ),
  );
  const missingCodes = files.flatMap(({ columns, viewIndices }) =>
    viewIndices.map((indices) => indices.map((index) => columns[index].missingCodes)),
  );
  const codeMetadata = missingCodes.flat(2).length > 0 && { missingCodes: JSON.stringify(missingCodes) };
  const metadata: Record<string, string> = missing === undefined ? { ...codeMetadata } : { missing, ...codeMetadata };
  return {
    metadata,
    arrays: arrays.map((array) => selectExamples(array, completeIndices)),
    completeIndices,
    columnNames,
    sources,
    notes: incompleteCount > 0 ? [`${formatCount(incompleteCount, "row")} left out for missing values.`] : [],
    format: files.every(({ format }) => format === "npy") ? ("npy" as const) : ("csv" as const),
  };
}
