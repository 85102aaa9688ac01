// Fits a model in a worker of its own, which ends with the fit and so frees the training data.
import { copyDataset, type Dataset } from "./datasets.ts";
import { Model } from "./model.ts";
import { OperationWorker } from "./operationWorker.ts";
import { resizeChunk, yieldToEventLoop } from "./trainingLoop.ts";
import { getTypeName, validateObject, validateOptions } from "./validation.ts";
import type { BackendChoice, FitProgress, ModelConfig } from "./wasm/bindings/core.js";

export interface FitOptions {
  /** "gpu" falls back to the CPU if it must. The model's `backend` says which was used, and why. */
  backend?: BackendChoice;
  /** Aborting ends the training at once, and `fitModel` rejects with the signal's reason. */
  signal?: AbortSignal;
  /**
   * Called before the first step, about ten times a second, and after the last step. Training waits for any promise that
   * it returns. If it throws, `fitModel` rejects with that error.
   */
  onProgress?: (progress: FitProgress) => unknown;
  /** Notes of your own, which the model and its file keep. */
  metadata?: Record<string, string>;
}

/** A browser ends a terminated worker only between chunks, or after a delay of seconds. */
const CHUNK_DURATION_MS = 100;
/** Chunks are longer if even the shortest is slow, so that a GPU whose read-back takes 100 ms still has time to train. */
const SLOW_CHUNK = { factor: 2.5, maxDurationMs: 250 };
/** The minimum number of chunks in a whole schedule, however fast training is. */
const MIN_CHUNK_COUNT = 20;

/** As `JSON.stringify`, but throws for a value that JSON would drop or turn into null, which selects the default. */
function serialiseConfig(config: ModelConfig): string {
  return JSON.stringify(config, (key, value: unknown) => {
    const typeName = getTypeName(value);
    if (Number.isFinite(value) || ["Object", "Array", "String", "Boolean", "Undefined", "Null"].includes(typeName)) {
      return value;
    }
    const actual = typeName === "Number" ? value : typeName;
    throw new Error(`"${key}" in the config must be a finite number or another JSON value, not ${actual}.`);
  });
}

function validateFitOptions(options: FitOptions): void {
  validateOptions(options, ["backend", "signal", "onProgress", "metadata"]);
  const { signal, onProgress, metadata = {} } = options;
  validateObject("metadata", metadata);
  for (const [key, value] of Object.entries(metadata)) {
    if (typeof value !== "string") throw new Error(`"metadata.${key}" must be a string, not ${getTypeName(value)}.`);
  }
  if (signal !== undefined && getTypeName(signal) !== "AbortSignal") {
    throw new Error(`"signal" must be an AbortSignal, not ${getTypeName(signal)}.`);
  }
  if (onProgress !== undefined && typeof onProgress !== "function") {
    throw new Error(`"onProgress" must be a function, not ${getTypeName(onProgress)}.`);
  }
}

/** Returns a callback that awaits `reportProgress`, and resolves with the number of steps in the next chunk. */
function createChunkScheduler(reportProgress: (progress: FitProgress) => Promise<void>) {
  let stepCount = 0;
  let startTimeMs = 0;
  let shortestDurationMs = Number.POSITIVE_INFINITY;
  return async (progress: FitProgress): Promise<number> => {
    const durationMs = performance.now() - startTimeMs;
    if (stepCount > 0) shortestDurationMs = Math.min(shortestDurationMs, durationMs);
    const slowTargetMs = Math.min(SLOW_CHUNK.factor * shortestDurationMs, SLOW_CHUNK.maxDurationMs);
    const idealStepCount = resizeChunk(stepCount, durationMs, Math.max(CHUNK_DURATION_MS, slowTargetMs));
    stepCount = Math.max(1, Math.min(idealStepCount, Math.ceil(progress.maxStepCount / MIN_CHUNK_COUNT)));
    await reportProgress(progress);
    startTimeMs = performance.now();
    return stepCount;
  };
}

/**
 * Trains encoders whose outputs agree between the views of `dataset`, and scores them on held-out examples.
 *
 * The arrays of `dataset` are copied before this returns its promise. Every key of `config` has a default.
 */
export async function fitModel(dataset: Dataset, config: ModelConfig = {}, options: FitOptions = {}): Promise<Model> {
  validateObject("config", config);
  validateFitOptions(options);
  const { backend = config.backend, signal, onProgress } = options;
  signal?.throwIfAborted();
  const configJson = serialiseConfig({ ...config, backend });
  const { coreDataset, arrays } = copyDataset(dataset);

  const worker = new OperationWorker();
  /** Set if the caller has stopped the fit. The reason need not be an `Error`. */
  let stop: { reason: unknown } | undefined;
  function stopFitting(reason: unknown): void {
    stop ??= { reason };
    worker.terminate();
  }
  const onAbort = () => stopFitting(signal?.reason);
  const scheduleChunk = createChunkScheduler(async (progress) => {
    try {
      if (!stop) await onProgress?.(progress);
    } catch (error) {
      stopFitting(error);
    }
    // Without a worker, only these two lines let an abort be delivered and end the training.
    await yieldToEventLoop();
    if (stop) throw new Error("The fit has been stopped.");
  });

  signal?.addEventListener("abort", onAbort);
  try {
    const request = { dataset: coreDataset, configJson, metadata: { ...options.metadata } };
    const fit = await worker.runOperation("fitModel", request, {
      transferredArrays: arrays,
      onProgress: scheduleChunk,
    });
    return new Model(fit.file, fit.description, fit.backend);
  } catch (error) {
    throw stop ? stop.reason : error;
  } finally {
    signal?.removeEventListener("abort", onAbort);
    worker.terminate();
  }
}
