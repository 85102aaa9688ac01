// The kinds of data set that `fitModel` takes, and their conversion for the core.
import { copyArray, type InputArray } from "./arrays.ts";
import { copySequenceLengths, getTypeName, validateObject } from "./validation.ts";
import type { CoreArray, CoreDataset } from "./wasm/bindings/core.js";

/** Two views of the same examples. */
export interface ViewsDataset {
  /** Two arrays, each `[examples, features]`. Their widths may differ. */
  views: readonly InputArray[];
  /** For each view, the names of its columns. The model stores them, and the command line matches columns by them. */
  columnNames?: readonly (readonly string[])[];
}

/** Pictures, of which the two views are random augmentations. */
export interface ImagesDataset {
  /** `[count, height, width, channels]`, as bytes, with 1, 3 or 4 channels. */
  images: InputArray;
}

/** A video, of which the two views are nearby frames, each augmented. */
export interface FramesDataset {
  /** `[count, height, width, channels]` in time order, as bytes, with 1, 3 or 4 channels. */
  frames: InputArray;
  /** The number of frames in each clip. The default is one clip. */
  sequenceLengths?: ArrayLike<number>;
}

/** A time series, of which the two views are nearby windows that do not overlap. */
export interface SeriesDataset {
  /** `[time steps, features]`, in order. */
  series: InputArray;
  /** The time steps in each trial or recording. No pair of windows crosses a boundary. The default is one sequence. */
  sequenceLengths?: ArrayLike<number>;
  /** The names of the features. */
  columnNames?: readonly string[];
}

export type Dataset = ViewsDataset | ImagesDataset | FramesDataset | SeriesDataset;

type CopyArray = typeof copyArray;

interface DatasetKind {
  /** The keys that may accompany the kind's own. */
  optionalKeys: string[];
  convert(dataset: never, copy: CopyArray): CoreDataset;
}

/** By the key that identifies the kind. */
const DATASET_KINDS: Record<string, DatasetKind> = {
  views: { optionalKeys: ["columnNames"], convert: convertViews },
  images: { optionalKeys: [], convert: ({ images }: ImagesDataset, copy) => ({ images: copy("images", images) }) },
  frames: { optionalKeys: ["sequenceLengths"], convert: convertFrames },
  series: { optionalKeys: ["sequenceLengths", "columnNames"], convert: convertSeries },
};

const isNameList = (names: unknown) => Array.isArray(names) && names.every((name) => typeof name === "string");

function convertSeries({ series, sequenceLengths, columnNames = [] }: SeriesDataset, copy: CopyArray): CoreDataset {
  if (!isNameList(columnNames)) throw new Error('"columnNames" must be a list of strings.');
  return {
    series: {
      series: copy("series", series),
      sequenceLengths: copySequenceLengths(sequenceLengths),
      columnNames: [...columnNames],
    },
  };
}

function convertViews({ views, columnNames = [[], []] }: ViewsDataset, copy: CopyArray): CoreDataset {
  if (!Array.isArray(views) || views.length !== 2) {
    const actual = Array.isArray(views) ? `a list of ${views.length}` : getTypeName(views);
    throw new Error(`"views" must be a list of two arrays, not ${actual}.`);
  }
  if (!Array.isArray(columnNames) || columnNames.length !== 2 || !columnNames.every(isNameList)) {
    throw new Error('"columnNames" must be two lists of strings, one for each view.');
  }
  return {
    views: {
      views: [copy("views[0]", views[0]), copy("views[1]", views[1])],
      columnNames: [[...columnNames[0]], [...columnNames[1]]],
    },
  };
}

function convertFrames({ frames, sequenceLengths }: FramesDataset, copy: CopyArray): CoreDataset {
  return { frames: { frames: copy("frames", frames), sequenceLengths: copySequenceLengths(sequenceLengths) } };
}

/** Validates and copies `dataset`. `arrays` lists the copies, which may be transferred to a worker. */
export function copyDataset(dataset: Dataset): { coreDataset: CoreDataset; arrays: CoreArray[] } {
  validateObject("dataset", dataset);
  const keys = Object.keys(dataset).filter((key) => dataset[key as keyof Dataset] !== undefined);
  const kindKey = keys.find((key) => Object.hasOwn(DATASET_KINDS, key));
  if (kindKey === undefined) {
    const kindKeys = Object.keys(DATASET_KINDS).join(", ");
    throw new Error(
      `"dataset" must have one of the keys ${kindKeys}, and has: ${keys.slice(0, 8).join(", ") || "none"}.`,
    );
  }
  const { optionalKeys, convert } = DATASET_KINDS[kindKey];
  const unknownKey = keys.find((key) => key !== kindKey && !optionalKeys.includes(key));
  if (unknownKey !== undefined)
    throw new Error(`A dataset with "${kindKey}" cannot have "${unknownKey.slice(0, 40)}".`);
  const arrays: CoreArray[] = [];
  const coreDataset = convert(dataset as never, (name, array) => {
    arrays.push(copyArray(name, array));
    return arrays[arrays.length - 1];
  });
  return { coreDataset, arrays };
}
