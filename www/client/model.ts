/// <reference lib="esnext.disposable" preserve="true" />
// A fitted model: its file, its description, and inference in a worker.
import { copyArray, type InputArray } from "./arrays.ts";
import { runInference, stopInferenceWorker } from "./inferenceWorker.ts";
import type { OperationResponse } from "./operations.ts";
import { Supervisor } from "./supervisor.ts";
import {
  copyFileBytes,
  copySequenceLengths,
  getTypeName,
  validateCount,
  validateObject,
  validateOptions,
} from "./validation.ts";
import type {
  BackendReport,
  FileBytes,
  FrameRecognition,
  ModelConfig,
  ModelDescription,
  ModelMetrics,
  NamedFrame,
} from "./wasm/bindings/core.js";

export interface EncodeOptions {
  /** The view that the inputs belong to: 0, the default, or 1. */
  view?: number;
  /** For a series of several sequences, the time steps in each. No window or smoothing crosses a boundary. */
  sequenceLengths?: ArrayLike<number>;
}

/** A row-major matrix of outputs. */
export interface Embeddings {
  data: Float32Array;
  /** `[examples, outputSize]`. */
  shape: [number, number];
}

type InferenceName = "encodeBatch" | "assignClusters" | "recogniseFrames";

/** The number of models that are being loaded or have not been disposed of. */
let modelCount = 0;

function releaseInferenceWorker(): void {
  if (--modelCount === 0) stopInferenceWorker();
}

function copyNamedFrames(namedFrames: readonly NamedFrame[]): NamedFrame[] {
  if (!Array.isArray(namedFrames)) {
    throw new Error(`"namedFrames" must be a list of { index, name }, not ${getTypeName(namedFrames)}.`);
  }
  return Array.from(namedFrames, (namedFrame, position) => {
    const path = `namedFrames[${position}]`;
    validateObject(path, namedFrame);
    const { index, name } = namedFrame;
    validateCount(`${path}.index`, index, 2 ** 31);
    if (typeof name !== "string") throw new Error(`"${path}.name" must be a string, not ${getTypeName(name)}.`);
    return { index, name };
  });
}

/** A fitted model. It is immutable, and its methods may be called concurrently. */
export class Model implements Disposable {
  /** The scores on held-out examples, beside those of the baselines. */
  readonly metrics: ModelMetrics;
  /** The configuration that was fitted, with the defaults filled in. */
  readonly config: ModelConfig;
  /** The number of outputs for one example. */
  readonly outputSize: number;
  /** For each view, the shape of one example. */
  readonly inputShapes: [number[], number[]];
  /** For each view, the names of its columns. Empty if none were given. */
  readonly columnNames: [string[], string[]];
  /** The distinct names that `nameFrames` was given. */
  readonly frameNames: string[];
  /** The `metadata` option of `fitModel`. */
  readonly metadata: Record<string, string>;
  /** The back end that trained the model, and why it was chosen. Absent if the model was loaded. */
  readonly backend?: BackendReport;
  /** Holds the model's file until it is disposed of. */
  readonly #supervisor: Supervisor<FileBytes>;

  /** Use `fitModel` or `loadModel`. */
  constructor(file: FileBytes, description: ModelDescription, backend?: BackendReport) {
    this.metrics = description.metrics;
    this.config = description.config;
    this.outputSize = description.outputSize;
    this.inputShapes = description.inputShapes;
    this.columnNames = description.columnNames;
    this.frameNames = description.frameNames;
    this.metadata = description.metadata;
    this.backend = backend;
    this.#supervisor = new Supervisor(file, "The model", releaseInferenceWorker);
    modelCount++;
  }

  /** Maps unscaled `inputs`, with one example or time step on each index of the first axis, to `[examples, outputSize]`. */
  async encodeBatch(inputs: InputArray, options: EncodeOptions = {}): Promise<Embeddings> {
    return (await this.#runInference("encodeBatch", inputs, options)) as Embeddings;
  }

  /** Returns the cluster index of each example of `inputs`. The model must have been fitted with `clusterCount`. */
  async assignClusters(inputs: InputArray, options: EncodeOptions = {}): Promise<Uint32Array> {
    return (await this.#runInference("assignClusters", inputs, options)).indices;
  }

  /**
   * Returns a new model that recognises whatever `namedFrames` show. Each has an index into `frames`, which should be the
   * training frames, since they define what is familiar. Several frames may have one name.
   */
  async nameFrames(frames: InputArray, namedFrames: readonly NamedFrame[]): Promise<Model> {
    const { file, description } = await this.#supervisor.sendRequest(async (file) => {
      const request = { file, namedFrames: copyNamedFrames(namedFrames), frames: copyArray("frames", frames) };
      return runInference("nameFrames", request, { transferredArrays: [request.frames] });
    });
    return new Model(file, description, this.backend);
  }

  /** Returns what each of `frames` shows. The model must be from `nameFrames`, or from the file of such a model. */
  recogniseFrames(frames: InputArray): Promise<FrameRecognition[]> {
    return this.#runInference("recogniseFrames", frames, {});
  }

  /** Returns a safetensors file for `loadModel`: the weights, input scaling, config and metrics, and no examples. */
  saveBytes(): Promise<Uint8Array<ArrayBuffer>> {
    return this.#supervisor.sendRequest(async ({ bytes }) => bytes.slice());
  }

  /** Frees the model's memory. Pending and later calls reject. */
  dispose(): void {
    this.#supervisor.terminate(new Error("This model has been disposed of."));
  }

  [Symbol.dispose](): void {
    this.dispose();
  }

  #runInference<Name extends InferenceName>(
    name: Name,
    inputs: InputArray,
    options: EncodeOptions,
  ): Promise<OperationResponse<Name>> {
    return this.#supervisor.sendRequest(async (file) => {
      validateOptions(options, ["view", "sequenceLengths"]);
      const { view = 0 } = options;
      validateCount("view", view, 1);
      const array = copyArray("inputs", inputs);
      // An empty list does not state the shape of its examples.
      if (Array.isArray(inputs) && inputs.length === 0) array.shape = [0, ...this.inputShapes[view]];
      const request = { file, inputs: array, view, sequenceLengths: copySequenceLengths(options.sequenceLengths) };
      return runInference<InferenceName>(name, request, { transferredArrays: [array] });
    }) as Promise<OperationResponse<Name>>;
  }
}

/** Restores a model from the bytes of `Model.saveBytes`, or of the Rust crate's `Model::to_bytes`. */
export async function loadModel(fileBytes: Uint8Array | ArrayBuffer): Promise<Model> {
  const file = { bytes: copyFileBytes("A model file", fileBytes) };
  modelCount++;
  try {
    return new Model(file, await runInference("describeModel", file));
  } finally {
    releaseInferenceWorker();
  }
}
