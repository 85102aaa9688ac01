// Reads a CSV or .npy file as named columns, through the core's readers.
import { readFile } from "node:fs/promises";
import { formatShape } from "../../www/client/arrays.ts";
import { type CoreArray, decodeText, type ParsedColumn, type ViewRequest } from "../../www/client/index.ts";
import { runOperation } from "../../www/client/operations.ts";
import { formatCount } from "../terminal.ts";

/** The flags that override what is detected in a CSV file. For `parseFlags`. */
export const CSV_OPTIONS = {
  separator: { type: "string" },
  header: { type: "string" },
  missing: { type: "string" },
  "skip-lines": { type: "string" },
} as const;

export type CsvFlags = Partial<Record<keyof typeof CSV_OPTIONS, string>>;

/** The leading cells of the records of an output file, which identify each record's example. */
export interface RecordLabels {
  header: string[];
  /** `text` is CSV. A record without `exampleIndex` stands for an empty or skipped row of the input. */
  records: Iterable<{ text: string; exampleIndex?: number }>;
}

/** A file of examples by columns. */
export interface ColumnFile {
  path: string;
  format: "csv" | "npy";
  rowCount: number;
  /** Those of an array are named by their index, from 0. */
  columns: Omit<ParsedColumn, "values">[];
  /** For each requested view, indices into `columns`. */
  viewIndices: number[][];
  /** The number of rows in each trial, if the file states them. */
  trialLengths?: number[];
  /** Sentences on what was detected in the file, or skipped. */
  notes: string[];
  /** Returns `[rowCount, indices.length]`, with NaN for a missing value. */
  gatherColumns(indices: number[]): CoreArray;
  /** Labels each row of the file. A CSV file's labels include the columns that are not in `usedIndices`. */
  labelRecords(usedIndices: number[]): Promise<RecordLabels>;
}

/** A .npy file with more than two axes. */
export interface TensorFile {
  path: string;
  format: "tensor";
  array: CoreArray;
}

const MAX_LISTED_LINE_COUNT = 5;
const MAX_ARRAY_COLUMN_COUNT = 1_000_000;

/**
 * Reads the file `path`, and selects the columns of `views`. `trial` names the columns of a CSV file that label trials.
 * An error message starts with `path`.
 */
export async function readInputFile(
  path: string,
  views: ViewRequest[],
  flags: CsvFlags,
  trial?: string,
): Promise<ColumnFile | TensorFile> {
  try {
    const bytes = await readFile(path);
    // A pipe has no extension.
    const isNpy = /\.np[yz]$/i.test(path) || bytes.toString("latin1", 0, 6) === "\x93NUMPY";
    return await (isNpy
      ? parseNpyFile(path, bytes, views)
      : parseCsvFile(path, decodeText(bytes), views, flags, trial));
  } catch (cause) {
    throw new Error(`${path}: ${(cause as Error).message}`, { cause });
  }
}

/** Labels `count` records by their number, from 1. */
export function numberRecords(count: number): RecordLabels {
  function* generateRecords() {
    for (let exampleIndex = 0; exampleIndex < count; exampleIndex++)
      yield { text: `${exampleIndex + 1}`, exampleIndex };
  }
  return { header: ["row"], records: generateRecords() };
}

/** Fills `data` with the row-major matrix whose elements `getValue` returns. */
function buildMatrix(
  data: CoreArray["data"],
  rowCount: number,
  columnIndices: number[],
  getValue: (rowIndex: number, columnIndex: number) => number,
): CoreArray {
  let offset = 0;
  for (let rowIndex = 0; rowIndex < rowCount; rowIndex++) {
    for (const columnIndex of columnIndices) data[offset++] = getValue(rowIndex, columnIndex);
  }
  return { data, shape: [rowCount, columnIndices.length] };
}

async function parseCsvFile(
  path: string,
  text: string,
  views: ViewRequest[],
  flags: CsvFlags,
  trial?: string,
): Promise<ColumnFile> {
  const { separator, header, missing, "skip-lines": skipLines } = flags;
  const table = { text, options: { separator, header, missing, skipLines } };
  const parsed = await runOperation("readTable", { table, views, trial });
  const { columns, viewIndices, trialLengths, lineNumbers, skippedLines, skippedLineCount } = parsed;
  const rowCount = lineNumbers.length;
  const notes = parsed.hasHeader ? [] : ["It has no header row."];
  if (skippedLineCount > 0) {
    const examples = skippedLines.slice(0, MAX_LISTED_LINE_COUNT).map(([line, reason]) => `line ${line}: ${reason}`);
    if (examples.length < skippedLineCount) examples.push("and more");
    notes.push(`${formatCount(skippedLineCount, "line")} skipped (${examples.join("; ")}).`);
  }

  function gatherColumns(indices: number[]): CoreArray {
    const data = new Float64Array(rowCount * indices.length);
    return buildMatrix(data, rowCount, indices, (rowIndex, columnIndex) => columns[columnIndex].values[rowIndex]);
  }

  async function labelRecords(usedIndices: number[]): Promise<RecordLabels> {
    const usedSet = new Set(usedIndices);
    const columnIndices = [...columns.keys()].filter((index) => !usedSet.has(index));
    const rows = await runOperation("formatRowLabels", { table, columnIndices });
    let nextExampleIndex = 0;
    const records = rows.map(([line, cells], index) => ({
      text: `${index + 1},${line}${columnIndices.length > 0 ? `,${cells}` : ""}`,
      exampleIndex: line === lineNumbers[nextExampleIndex] ? nextExampleIndex++ : undefined,
    }));
    return { header: ["row", "line", ...columnIndices.map((index) => columns[index].name)], records };
  }

  return { path, format: "csv", rowCount, columns, viewIndices, trialLengths, notes, gatherColumns, labelRecords };
}

async function parseNpyFile(path: string, bytes: Uint8Array, views: ViewRequest[]): Promise<ColumnFile | TensorFile> {
  const array = await runOperation("readNpy", { bytes });
  return array.shape.length > 2 ? { path, format: "tensor", array } : createArrayFile(path, array, views);
}

/** Names the columns of `array`, which has at most two axes, by their indices, and selects those of `views`. */
export async function createArrayFile(path: string, array: CoreArray, views: ViewRequest[]): Promise<ColumnFile> {
  const [rowCount, columnCount = 1] = array.shape;
  if (rowCount === undefined || columnCount === 0 || columnCount > MAX_ARRAY_COLUMN_COUNT) {
    const expected = `[examples, features], with 1 to ${formatCount(MAX_ARRAY_COLUMN_COUNT, "feature")}`;
    throw new Error(`The array's shape must be ${expected}, not ${formatShape(array.shape)}.`);
  }
  const columnNames = Array.from({ length: columnCount }, (_, index) => String(index));

  function gatherColumns(indices: number[]): CoreArray {
    const { data } = array;
    if (indices.length === columnCount && indices.every((value, index) => value === index)) {
      return { data, shape: [rowCount, columnCount] };
    }
    const gathered = new (data instanceof Float64Array ? Float64Array : Float32Array)(rowCount * indices.length);
    return buildMatrix(
      gathered,
      rowCount,
      indices,
      (rowIndex, columnIndex) => data[rowIndex * columnCount + columnIndex],
    );
  }

  return {
    path,
    format: "npy",
    rowCount,
    columns: columnNames.map((name) => ({ name, remark: "", missingCodes: [], isText: false })),
    viewIndices: await runOperation("selectArrayColumns", { columnNames, views }),
    notes: [],
    gatherColumns,
    labelRecords: async () => numberRecords(rowCount),
  };
}
