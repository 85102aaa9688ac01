// Reads a file as a time series of one or more sequences, for `fit --series` and for `encode`.
import { formatShape } from "../../www/client/arrays.ts";
import type { ViewRequest } from "../../www/client/index.ts";
import { formatCount } from "../terminal.ts";
import { type ColumnFile, type CsvFlags, createArrayFile, readInputFile } from "./inputFile.ts";

/** For `parseFlags`. */
export const SEQUENCE_OPTIONS = {
  trial: { type: "string" },
  "sequence-lengths": { type: "string" },
} as const;

export type SequenceFlags = Partial<Record<keyof typeof SEQUENCE_OPTIONS, string>>;

/** A file whose rows are time steps. */
export interface SeriesFile extends ColumnFile {
  /** They add up to `rowCount`. */
  sequenceLengths: number[];
}

/** Parses the value of `--sequence-lengths`, for the file `path` of `count` rows or frames. */
export function parseSequenceLengths(text: string, path: string, count: number, noun = "row"): number[] {
  const items = text.split(",").map((item) => item.trim());
  if (!items.every((item) => /^[1-9]\d*$/.test(item))) {
    throw new Error(`--sequence-lengths must be positive integers such as 500,250, not "${text.slice(0, 40)}".`);
  }
  const lengths = items.map(Number);
  const total = lengths.reduce((sum, length) => sum + length);
  if (total === count) return lengths;
  throw new Error(`--sequence-lengths add up to ${total}, but ${path} has ${formatCount(count, noun)}.`);
}

/** Reads a CSV file, or a .npy file of `[steps, features]` or `[trials, steps, features]`. */
export async function readSeriesFile(
  path: string,
  requests: ViewRequest[],
  flags: CsvFlags & SequenceFlags,
  defaultTrialColumns = "auto",
): Promise<SeriesFile> {
  const { trial, "sequence-lengths": lengthList } = flags;
  if (trial !== undefined && lengthList !== undefined) throw new Error("Give --trial or --sequence-lengths, not both.");
  let file = await readInputFile(path, requests, flags, trial ?? defaultTrialColumns);
  if (file.format === "tensor") {
    const { data, shape } = file.array;
    if (shape.length > 3) {
      throw new Error(
        `${path}: A series is [steps, features] or [trials, steps, features], not ${formatShape(shape)}. ` +
          "To fit a video, add --frames.",
      );
    }
    const [trialCount, stepCount, featureCount] = shape;
    file = await createArrayFile(path, { data, shape: [trialCount * stepCount, featureCount] }, requests);
    file.trialLengths = new Array(trialCount).fill(stepCount);
  }
  if (file.format === "npy" && trial !== undefined) {
    throw new Error(`--trial names a column of a CSV file. For ${path}, give --sequence-lengths.`);
  }
  const sequenceLengths =
    lengthList === undefined
      ? (file.trialLengths ?? [file.rowCount])
      : parseSequenceLengths(lengthList, path, file.rowCount);
  const notes = sequenceLengths.length > 1 ? [`It has ${formatCount(sequenceLengths.length, "sequence")}.`] : [];
  return { ...file, notes: [...file.notes, ...notes], sequenceLengths };
}

/**
 * Returns the lengths of the sequences that remain of `lengths` when only the increasing `stepIndices` are kept. A step
 * that is left out ends a sequence. Returns `undefined` if there are none.
 */
export function splitSequences(lengths: number[] | undefined, stepIndices: number[]): number[] | undefined {
  if (!lengths || stepIndices.length === 0) return undefined;
  const keptLengths: number[] = [];
  let [sequenceIndex, sequenceEnd] = [0, 0];
  for (const [position, step] of stepIndices.entries()) {
    if (step >= sequenceEnd || step !== stepIndices[position - 1] + 1) keptLengths.push(0);
    while (step >= sequenceEnd) sequenceEnd += lengths[sequenceIndex++];
    keptLengths[keptLengths.length - 1]++;
  }
  return keptLengths;
}
