// `coherence-playground fit`: fits a model, and writes it with the embeddings and the metrics.
import { join } from "node:path";
import {
  type ClusterScores,
  type FitProgress,
  fitModel,
  type Model,
  type ModelConfig,
} from "../../www/client/index.ts";
import { parseFlags } from "../flags.ts";
import { type FileParts, validateOutputPath, writeOutputFile } from "../outputFiles.ts";
import { clearProgressBar, createInterruptSignal, drawProgressBar, formatLines } from "../terminal.ts";
import { CONFIG_OPTIONS, readConfig } from "./configFlags.ts";
import { computeEmbeddings, formatCsv, formatNpy, type ViewEmbeddings } from "./embeddings.ts";
import { CSV_OPTIONS } from "./inputFile.ts";
import { scoreClusters } from "./labelScores.ts";
import { SEQUENCE_OPTIONS } from "./sequences.ts";
import type { Source } from "./source.ts";
import { formatClusterScores, formatMetrics } from "./summary.ts";
import { readTrainingData, type TrainingData } from "./trainingData.ts";

const OPTIONS = {
  ...CONFIG_OPTIONS,
  ...CSV_OPTIONS,
  ...SEQUENCE_OPTIONS,
  series: { type: "boolean" },
  frames: { type: "boolean" },
  columns: { type: "string" },
  "view-a": { type: "string" },
  "view-b": { type: "string" },
  out: { type: "string", default: "model" },
  format: { type: "string" },
  force: { type: "boolean", default: false },
} as const;

export const MODEL_FILE_NAME = "model.safetensors";
const METRICS_FILE_NAME = "metrics.json";

/** An output file whose name is known before training, so that a conflict is found first. */
interface EmbeddingFile {
  name: string;
  /** `embeddings` has those of each view of the file's source. */
  format(embeddings: ViewEmbeddings[]): Promise<FileParts>;
}

/** A CSV file holds every view of `source`. A .npy file holds one view's embeddings, or its clusters. */
function planEmbeddingFiles(source: Source, format: string, hasClusters: boolean): EmbeddingFile[] {
  const getSuffix = (view?: number) => (view === undefined ? "" : `-${"ab"[view]}`);
  if (format === "csv") {
    const name = `embeddings${source.views.length === 1 ? getSuffix(source.views[0].view) : ""}.csv`;
    return [{ name, format: async (embeddings) => formatCsv(await source.labelRecords(), embeddings) }];
  }
  return source.views.flatMap(({ view, array }, index) => {
    const files: EmbeddingFile[] = [
      { name: `embeddings${getSuffix(view)}.npy`, format: (embeddings) => formatNpy(embeddings[index]) },
      {
        name: `clusters${getSuffix(view)}.npy`,
        format: (embeddings) =>
          formatNpy({ data: embeddings[index].clusters as Float32Array, shape: [array.shape[0]] }),
      },
    ];
    return files.slice(0, hasClusters ? 2 : 1);
  });
}

/** Throws if `dataset` or `config` is invalid. If training fails or is interrupted, says so and returns `undefined`. */
async function trainModel(
  { dataset, metadata }: TrainingData,
  config: ModelConfig,
  signal: AbortSignal,
): Promise<Model | undefined> {
  let hasStarted = false;
  function onProgress({ step, maxStepCount, loss }: FitProgress): void {
    hasStarted = true;
    const lossText = typeof loss === "number" ? `, loss ${loss.toPrecision(4)}` : "";
    drawProgressBar(step / Math.max(1, maxStepCount), `step ${step} of at most ${maxStepCount}${lossText}`);
  }
  try {
    return await fitModel(dataset, config, { signal, onProgress, metadata }).finally(clearProgressBar);
  } catch (error) {
    if (!hasStarted && !signal.aborted) throw error;
    console.error(signal.aborted ? "Stopped before it finished. Nothing was written." : (error as Error).message);
    return undefined;
  }
}

/** `args` are the arguments after `fit`. Throws on a usage error, and sets exit status 1 if training fails. */
export async function handleFitCommand(args: string[]): Promise<void> {
  const { values: flags, positionals: paths } = parseFlags({
    args,
    options: OPTIONS,
    allowPositionals: true,
    allowNegative: true,
  });
  if (paths.length < 1 || paths.length > 2) {
    throw new Error("fit takes one file or directory, or one file for each view. See coherence-playground --help.");
  }
  if (flags.format !== undefined && !["csv", "npy"].includes(flags.format)) {
    throw new Error(`--format must be csv or npy, not "${flags.format}".`);
  }
  const config = await readConfig(flags);
  const inputPaths = flags.config === undefined ? paths : [...paths, flags.config];
  const toOutputPath = (name: string) => join(flags.out, name);
  const validateOutput = (name: string) =>
    validateOutputPath(toOutputPath(name), { canOverwrite: flags.force, inputPaths });
  [MODEL_FILE_NAME, METRICS_FILE_NAME].forEach(validateOutput);

  const data = await readTrainingData(paths, { series: config.windowSize ? true : undefined, ...flags });
  const { sources, notes, format } = data;
  const plans = sources.map((source) =>
    planEmbeddingFiles(source, flags.format ?? format, Boolean(config.clusterCount)),
  );
  const embeddingFileNames = plans.flat().map(({ name }) => name);
  embeddingFileNames.forEach(validateOutput);
  const signal = createInterruptSignal();
  console.log(formatLines([...sources.flatMap(({ description }) => description), ...notes]));

  const model = await trainModel(data, config, signal);
  if (!model) {
    process.exitCode = 1;
    return;
  }
  writeOutputFile(toOutputPath(MODEL_FILE_NAME), [await model.saveBytes()]);
  let clusterScores: ClusterScores | undefined;
  for (const [index, source] of sources.entries()) {
    const embeddings = await Promise.all(source.views.map((inputs) => computeEmbeddings(model, inputs)));
    for (const file of plans[index]) writeOutputFile(toOutputPath(file.name), await file.format(embeddings));
    clusterScores ??= await scoreClusters(model, source, embeddings[0]);
  }
  const report = { ...model.metrics, clusterScores, columnNames: model.columnNames, config: model.config };
  writeOutputFile(toOutputPath(METRICS_FILE_NAME), [`${JSON.stringify(report, null, 2)}\n`]);
  const writtenNames = [MODEL_FILE_NAME, ...embeddingFileNames, METRICS_FILE_NAME];
  console.log(
    formatLines([
      ...formatMetrics(model),
      ...formatClusterScores(clusterScores),
      `Wrote ${writtenNames.join(", ")} to ${flags.out}`,
    ]),
  );
}
