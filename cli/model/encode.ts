// `coherence-playground encode`: applies a fitted model to another file.
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { loadModel, type Model } from "../../www/client/index.ts";
import { parseFlags } from "../flags.ts";
import { validateOutputPath, writeOutputFile } from "../outputFiles.ts";
import { formatCount, formatLines } from "../terminal.ts";
import { matchColumns } from "./columnMatching.ts";
import { computeEmbeddings, formatCsv, formatNpy, formatViewName, VIEW_NAMES } from "./embeddings.ts";
import { MODEL_FILE_NAME } from "./fit.ts";
import { isDirectory, readImageDirectory } from "./imageDirectory.ts";
import { CSV_OPTIONS, type CsvFlags, readInputFile } from "./inputFile.ts";
import { maskMissingCodes } from "./missingValues.ts";
import { readSeriesFile, SEQUENCE_OPTIONS, type SequenceFlags } from "./sequences.ts";
import { createColumnSource, createTensorSource, type Source } from "./source.ts";

const OPTIONS = {
  ...CSV_OPTIONS,
  ...SEQUENCE_OPTIONS,
  view: { type: "string" },
  columns: { type: "string" },
  out: { type: "string" },
  force: { type: "boolean", default: false },
} as const;

function parseView(text: string): number {
  const view = VIEW_NAMES.indexOf(text.toUpperCase());
  if (view < 0) throw new Error(`--view must be a or b, not "${text}".`);
  return view;
}

async function readModelFile(path: string): Promise<Model> {
  try {
    return await loadModel(await readFile(path));
  } catch (cause) {
    throw new Error(`${path}: ${(cause as Error).message}`, { cause });
  }
}

const takesImages = ({ inputShapes }: Model) => inputShapes[0].length === 3;

/** Reads the pictures in `directory` at the size that `model` was fitted on. */
function readPictures(model: Model, directory: string): Promise<Source> {
  const [height, width, channelCount] = model.inputShapes[0];
  if (!takesImages(model) || height !== width) {
    throw new Error(`${directory} is a directory, but the model was not fitted on square images.`);
  }
  return readImageDirectory(directory, { side: width, channelCount: channelCount === 1 ? 1 : 3 });
}

async function readSource(
  model: Model,
  path: string,
  flags: CsvFlags & SequenceFlags & { view?: string; columns?: string },
): Promise<Source> {
  const isSeries = Boolean(model.config.windowSize);
  if (isSeries && flags.view !== undefined) throw new Error("A model of a series has one view, so leave out --view.");
  if (!isSeries && (flags.trial ?? flags["sequence-lengths"]) !== undefined) {
    throw new Error("--trial and --sequence-lengths apply to a model of a series.");
  }
  if (isDirectory(path)) return readPictures(model, path);
  const { columns } = flags;
  const view = flags.view === undefined ? undefined : parseView(flags.view);
  if (columns !== undefined && view === undefined && !isSeries)
    throw new Error("--columns needs --view a or --view b.");
  const requests = columns === undefined ? [] : [{ optionName: "--columns", columns }];
  const readFlags = { missing: model.metadata.missing, ...flags };
  const file = await (isSeries
    ? readSeriesFile(path, requests, readFlags, model.metadata.trial)
    : readInputFile(path, requests, readFlags));
  if (file.format === "tensor") return createTensorSource(file);
  if (takesImages(model)) throw new Error(`${path} is a table, but the model takes images.`);
  const [indices] = file.viewIndices;
  const candidateViews = view === undefined && !isSeries ? [0, 1] : [view];
  const source = indices
    ? createColumnSource(file, [{ view: candidateViews[0], indices }])
    : matchColumns(model, file, candidateViews);
  if (flags.missing !== undefined) return source;
  // A code that occurs only once in this file is not detected in it.
  const missingCodes: number[][][] = JSON.parse(model.metadata.missingCodes ?? "[[], []]");
  const views = source.views.map((inputs) => ({
    ...inputs,
    array: maskMissingCodes(inputs.array, missingCodes[inputs.view ?? 0]),
  }));
  return { ...source, views };
}

/** `args` are the arguments after `encode`. Throws on a usage error. */
export async function handleEncodeCommand(args: string[]): Promise<void> {
  const { values: flags, positionals } = parseFlags({ args, options: OPTIONS, allowPositionals: true });
  if (positionals.length !== 2)
    throw new Error("encode takes a model and a file: coherence-playground encode MODEL FILE");
  const [modelArgument, inputPath] = positionals;
  const modelPath = isDirectory(modelArgument) ? join(modelArgument, MODEL_FILE_NAME) : modelArgument;
  const model = await readModelFile(modelPath);
  const source = await readSource(model, inputPath, flags);
  const { out } = flags;
  const isNpyOutput = /\.npy$/i.test(out ?? "");
  if (isNpyOutput && source.views.length > 1) {
    throw new Error(`A .npy file holds one view, and ${inputPath} has both. Choose one with --view a or --view b.`);
  }
  if (out !== undefined)
    validateOutputPath(out, { canOverwrite: flags.force, inputPaths: [modelPath, ...source.paths] });

  const embeddings = await Promise.all(source.views.map((inputs) => computeEmbeddings(model, inputs)));
  const notes = embeddings
    .filter(({ incompleteCount }) => incompleteCount > 0)
    .map(({ view, incompleteCount }) => {
      return `${formatViewName(view)} has no embedding for ${formatCount(incompleteCount, "row")} with missing values.`;
    });
  console.error(formatLines([...source.description, ...notes]));
  const parts = isNpyOutput ? await formatNpy(embeddings[0]) : formatCsv(await source.labelRecords(), embeddings);
  if (out === undefined) await pipeline(parts, process.stdout, { end: false });
  else writeOutputFile(out, parts);
}
