// Pinned runs, whose learning curves stay on the charts of later runs.

import type { ColourRole, Panel, Snapshot } from "../client/index.ts";
import { truncateList } from "../common/format.ts";
import { areKeysEqual, type BlobKey } from "../storage/blobStore.ts";
import { type CurvesByQuantity, extractCurves, matchCurvesToPanels } from "./curves.ts";
import { getFilesKey } from "./fileStore.ts";
import { getFileNames } from "./loadedFiles.ts";
import { findChangedParams, type ParamValues } from "./parameters.ts";
import { formatParameters } from "./parameterText.ts";
import type { RunConfig } from "./runConfig.ts";

/** The palette index of each pin. The current run's curves use none of these. */
const COLOUR_INDEX_BY_LETTER: Record<string, number> = { A: 2, B: 3, C: 5 };
const PIN_LETTERS = Object.keys(COLOUR_INDEX_BY_LETTER);

export const MAX_PIN_COUNT = PIN_LETTERS.length;

/** What distinguishes a run from the others of its experiment, and what is needed to return to it. */
export interface RunSummary {
  runKey?: BlobKey;
  values: ParamValues;
  overrides: ParamValues;
  /** Empty for the built-in data. */
  fileNames: string[];
  filesKey?: BlobKey;
  step: number;
  score?: number;
}

/** Stored in sessionStorage as it is, so its field names must not change. */
export interface Pin extends RunSummary {
  letter: string;
  curves: CurvesByQuantity;
}

export const getPinColourRole = ({ letter }: Pin): ColourRole => ({ category: COLOUR_INDEX_BY_LETTER[letter] });

/** Returns `pins` plus one for `snapshot`, or `pins` itself if it has `MAX_PIN_COUNT` already. */
export function addPin(pins: Pin[], snapshot: Snapshot, config: RunConfig, runKey?: BlobKey): Pin[] {
  const { values, overrides, files } = config;
  const letter = PIN_LETTERS.find((candidate) => pins.every((pin) => pin.letter !== candidate));
  if (!letter) return pins;
  const pin = {
    letter,
    values,
    overrides,
    runKey,
    fileNames: getFileNames(files),
    filesKey: getFilesKey(files),
    step: snapshot.metrics.step,
    score: snapshot.metrics.score,
    curves: extractCurves(snapshot),
  };
  return [...pins, pin];
}

/** Returns true if one of `pins` has the snapshot's step and score. */
export function isPinned(pins: Pin[], { metrics }: Snapshot): boolean {
  return pins.some(({ step, score }) => step === metrics.step && score === metrics.score);
}

/** Lists the data and training parameters of `run` that differ from the given configuration, as display text. */
export function describeDifferences(run: RunSummary, { experiment, values, files }: RunConfig): string[] {
  const paramDifferences = formatParameters(findChangedParams(experiment, run.values, values), run.values);
  if (areKeysEqual(run.filesKey, getFilesKey(files))) return paramDifferences;
  const fileNames = run.fileNames.join(" and ");
  const hasSameNames = fileNames === getFileNames(files).join(" and ");
  return [hasSameNames ? `An earlier ${fileNames}` : fileNames || "Built-in data", ...paramDifferences];
}

/** Returns `snapshot` with the curves of `pins` drawn under its own, each labelled by how it differs from `config`. */
export function overlayPins(snapshot: Snapshot, pins: Pin[], config: RunConfig): Snapshot {
  if (pins.length === 0) return snapshot;
  const overlays = pins.map((pin) => ({
    label: `${pin.letter}: ${truncateList(describeDifferences(pin, config), 1) || "these settings"}`,
    colourRole: getPinColourRole(pin),
    curvesByPanel: matchCurvesToPanels(pin.curves, snapshot),
  }));
  const overlayPanel = (panel: Panel): Panel => {
    if (panel.view.kind !== "history") return panel;
    const pinnedSeries = overlays.flatMap(({ label, colourRole, curvesByPanel }) =>
      (curvesByPanel[panel.id] ?? []).map((series) => ({ ...series, label, tone: colourRole })),
    );
    return { ...panel, view: { ...panel.view, series: [...pinnedSeries, ...panel.view.series] } };
  };
  return { ...snapshot, panels: snapshot.panels.map(overlayPanel) };
}
