// Finds the columns of a model's views in the file that `encode` was given.
import type { Model } from "../../www/client/index.ts";
import { formatCount } from "../terminal.ts";
import { VIEW_NAMES } from "./embeddings.ts";
import type { ColumnFile } from "./inputFile.ts";
import { createColumnSource, type Source, type ViewColumns } from "./source.ts";

const MAX_LISTED_NAME_COUNT = 5;

/** Returns the index of the column `name`, in another letter case if that is unambiguous, or else -1. */
function findColumn(names: string[], name: string): number {
  if (names.includes(name)) return names.indexOf(name);
  const matches = names.filter((candidate) => candidate.toLowerCase() === name.toLowerCase());
  return matches.length === 1 ? names.indexOf(matches[0]) : -1;
}

/**
 * Returns the indices of the columns of `view`, or why the file lacks them. They are matched by name. If the model or
 * the file has no names, the file's numeric columns are taken in order.
 */
function matchView(model: Model, file: ColumnFile, view = 0): number[] | string {
  const expectedNames = model.columnNames[view];
  const fileNames = file.columns.map(({ name }) => name);
  const indices = expectedNames.map((name) => findColumn(fileNames, name));
  if (indices.length > 0 && !indices.includes(-1)) return indices;
  if (indices.length > 0 && file.format === "csv") {
    const absentNames = expectedNames.filter((_, index) => indices[index] < 0).map((name) => `"${name}"`);
    const suffix = absentNames.length > MAX_LISTED_NAME_COUNT ? " and more" : "";
    return `needs the absent columns ${absentNames.slice(0, MAX_LISTED_NAME_COUNT).join(", ")}${suffix}`;
  }
  const [featureCount] = model.inputShapes[view];
  const numericIndices = [...file.columns.keys()].filter((index) => !file.columns[index].isText);
  if (numericIndices.length === featureCount) return numericIndices;
  return `needs ${formatCount(featureCount, "column")}, not ${numericIndices.length}`;
}

/** Returns those of `candidateViews` whose columns `file` has. Throws if there is none, or if that is ambiguous. */
export function matchColumns(model: Model, file: ColumnFile, candidateViews: (number | undefined)[]): Source {
  const results: { view?: number; indices: number[] | string }[] = candidateViews.map((view) => ({
    view,
    indices: matchView(model, file, view),
  }));
  const matches = results.filter((result): result is ViewColumns => typeof result.indices !== "string");
  const failures = results.filter(({ indices }) => typeof indices === "string");
  const reasons = failures.map(
    ({ view, indices }) => `${view === undefined ? "the series" : `view ${VIEW_NAMES[view]}`} ${indices}`,
  );
  if (matches.length === 0) {
    throw new Error(`${file.path} does not fit the model: ${reasons.join(", and ")}. --columns selects others.`);
  }
  if (matches.length === 2 && matches[0].indices.some((index) => matches[1].indices.includes(index))) {
    throw new Error(`The columns of ${file.path} fit either view. Choose one with --view a or --view b.`);
  }
  const source = createColumnSource(file, matches);
  source.description.push(...reasons.map((reason) => `  Not encoded: ${reason}`));
  return source;
}
