// The form in which `fit` and `encode` hold an input, whatever kind of file it came from.
import { formatShape } from "../../www/client/arrays.ts";
import { formatCount } from "../terminal.ts";
import { formatViewName, type ViewInputs } from "./embeddings.ts";
import { type ColumnFile, numberRecords, type RecordLabels, type TensorFile } from "./inputFile.ts";

/** The examples of one file or directory. */
export interface Source {
  /** Every file that was read. */
  paths: string[];
  views: ViewInputs[];
  /** Lines for the user, on what was read and what was left out. */
  description: string[];
  labelRecords(): Promise<RecordLabels>;
  /** The class index of each example, or -1. For scoring only. */
  classIndices?: number[];
}

/** The columns of a file that form one view. */
export interface ViewColumns {
  /** Absent for a series. */
  view?: number;
  indices: number[];
}

const MAX_LISTED_NAME_COUNT = 40;

function formatNames(names: string[]): string {
  if (names.length <= MAX_LISTED_NAME_COUNT) return names.join(", ");
  return [...names.slice(0, MAX_LISTED_NAME_COUNT / 2), "...", ...names.slice(-2)].join(", ");
}

/** Gathers the columns of each of `views`, and describes them and the others. */
export function createColumnSource(file: ColumnFile & { sequenceLengths?: number[] }, views: ViewColumns[]): Source {
  const { path, rowCount, columns, notes, sequenceLengths } = file;
  const usedIndices = new Set(views.flatMap(({ indices }) => indices));
  const unusedIndices = [...columns.keys()].filter((index) => !usedIndices.has(index));
  function describeColumns(title: string, indices: number[]): string {
    const names = indices
      .map((index) => columns[index])
      .map(({ name, remark }) => (remark ? `${name} [${remark}]` : name));
    return `  ${title}, ${formatCount(indices.length, "column")}: ${formatNames(names)}`;
  }
  return {
    paths: [path],
    views: views.map(({ view, indices }) => ({ view, array: file.gatherColumns(indices), sequenceLengths })),
    description: [
      [`${path}: ${formatCount(rowCount, "row")}.`, ...notes].join(" "),
      ...views.map(({ view, indices }) => describeColumns(formatViewName(view), indices)),
      ...(unusedIndices.length > 0 ? [describeColumns("Not used", unusedIndices)] : []),
    ],
    labelRecords: () => file.labelRecords([...usedIndices]),
  };
}

/** Takes each index of the array's first axis as one example, such as an image. */
export function createTensorSource({ path, array }: TensorFile): Source {
  return {
    paths: [path],
    views: [{ array }],
    description: [`${path}: ${formatCount(array.shape[0], "image")} of shape ${formatShape(array.shape.slice(1))}.`],
    labelRecords: async () => numberRecords(array.shape[0]),
  };
}
