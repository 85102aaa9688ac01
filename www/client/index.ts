// The library's public API, on which the page is built too.
import { readBytes } from "./assets.ts";
import { loadEngine } from "./engine.ts";
import type { InputData, InputDataByName, RequestedValues } from "./inputs.ts";
import { Run } from "./run.ts";
import { openTransport } from "./transport.ts";
import { copyFileBytes, isFrameArray, toInputDataRecord, toValueRecord, validateOptions } from "./validation.ts";
import type { BackendChoice, ExperimentInfo, Setup, TablePreview } from "./wasm/bindings/core.js";

export type * from "./aliases.ts";
export type { InputArray, NestedArray } from "./arrays.ts";
export type { Dataset, FramesDataset, ImagesDataset, SeriesDataset, ViewsDataset } from "./datasets.ts";
export { decodeText } from "./decodeText.ts";
export { type FitOptions, fitModel } from "./fitModel.ts";
export { type DecodeImageOptions, decodeImage } from "./imageFile.ts";
export type * from "./inputs.ts";
export { type Embeddings, type EncodeOptions, loadModel, type Model } from "./model.ts";
export type { Run, TrainOptions, TrainResult } from "./run.ts";
export { decodeStereoFile, type StereoImages } from "./stereoFile.ts";
export { Crash } from "./supervisor.ts";
export type * from "./wasm/bindings/core.js";

export interface RunOptions {
  /** "gpu" falls back to the CPU if it must. A snapshot's `backend` says which is in use, and why. */
  backend?: BackendChoice;
  /** The user's drawings, table, photographs, pictures or frames, by the names in the experiment's `slots`. */
  data?: InputDataByName;
}

/** Lists every experiment, with its parameters, presets and inputs. */
export async function experiments(): Promise<ExperimentInfo[]> {
  return new Response(await readBytes(new URL("./wasm/catalogue.json", import.meta.url))).json();
}

/** Validates `requestedValues` for the experiment `id` and fills in the defaults, without creating a run. */
export async function resolveSettings(
  id: string,
  requestedValues: RequestedValues | URLSearchParams = {},
): Promise<Setup> {
  return (await loadEngine()).resolveSettings(String(id), toValueRecord(requestedValues));
}

/** Creates an untrained run of the experiment `id`. Call `dispose` on it to free its memory. */
export async function createRun(
  id: string,
  requestedValues: RequestedValues | URLSearchParams = {},
  options: RunOptions = {},
): Promise<Run> {
  validateOptions(options, ["backend", "data"]);
  const { backend = "auto", data = {} } = options;
  const inputData = await prepareInputData(data);
  const { chosen: overrides } = await resolveSettings(id, requestedValues);
  return new Run(await openTransport({ id, overrides, data: inputData }, backend));
}

/** Restores a run from the bytes of `Run.save`, or from those of `Run.checkpoint` and the run's `data`. */
export async function loadRun(savedBytes: Uint8Array | ArrayBuffer, options: RunOptions = {}): Promise<Run> {
  validateOptions(options, ["backend", "data"]);
  const { backend = "auto", data = {} } = options;
  const source = { savedBytes: copyFileBytes("A saved run", savedBytes), data: await prepareInputData(data) };
  for (const [name, input] of Object.entries(source.data)) {
    if (typeof input === "object" && "names" in input) continue;
    throw new Error(`loadRun's "data" takes only the pictures or frames that a checkpoint leaves out, not "${name}".`);
  }
  return new Run(await openTransport(source, backend));
}

/** Describes what `senses` reads from the CSV text `table` with `requestedValues`, and what it leaves out. */
export async function previewTable(
  table: string,
  requestedValues: RequestedValues | URLSearchParams = {},
): Promise<TablePreview> {
  if (typeof table !== "string") throw new Error('"table" must be CSV text. Use decodeText to convert bytes.');
  return (await loadEngine()).previewTable(table, toValueRecord(requestedValues));
}

/** Validates `data`, and converts any array of frames to a collection. */
async function prepareInputData(data: InputDataByName): Promise<Record<string, InputData>> {
  const hasArray = Object.values(data ?? {}).some(isFrameArray);
  return toInputDataRecord(hasArray ? await (await import("./frameArrays.ts")).convertFrameArrays(data) : data);
}
