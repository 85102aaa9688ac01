import { useMemo, useRef, useState } from "preact/hooks";
import type { ColumnSelector } from "../client/index.ts";
import type { ParamValues } from "../state/parameters.ts";
import { useParameterEditor } from "../ui/parameterEditor.ts";
import "./column-selector.css";

interface ColumnSelectorProps {
  selector: ColumnSelector;
  title: string;
}

/** The indices of the selected columns, for each group. */
type Selection = number[][];

/** A table with more columns also has a text field for each group. */
const MAX_NARROW_COLUMN_COUNT = 12;
/** More rows are slow to render. A search finds the others. */
const MAX_LISTED_COLUMN_COUNT = 200;
/** At least this many adjacent columns are encoded as a range. */
const MIN_RANGE_LENGTH = 10;

/** Encodes the increasing `indices` as a parameter value: separated by commas, or as JSON if that would be ambiguous. */
function encodeColumns(columns: ColumnSelector["columns"], indices: number[]): string {
  // A range leaves out some kinds of column, all of which have a remark.
  const isPlain = (index: number) => !columns[index].remark && !columns[index].name.includes(":");
  const runs: string[][] = [];
  for (const [position, index] of indices.entries()) {
    if (indices[position - 1] !== index - 1 || !isPlain(index) || !isPlain(index - 1)) runs.push([]);
    runs[runs.length - 1].push(columns[index].name);
  }
  const items = runs.flatMap((names) => (names.length < MIN_RANGE_LENGTH ? names : `${names[0]}:${names.at(-1)}`));
  return items.some((item) => /[,[]/.test(item)) ? JSON.stringify(items) : items.join(",");
}

/** A list of the columns of the user's table, with checkboxes that assign them to groups. */
export function ColumnSelectorView({ selector, title }: ColumnSelectorProps) {
  // Every snapshot has a new `selector`, and a wide table is too slow to render each time, so contents are compared.
  const columnsJson = JSON.stringify(selector.columns);
  const groupsJson = JSON.stringify([selector.groups, selector.exclusive]);
  // The key discards the draft selection when the columns change.
  return useMemo(() => <ColumnTable key={columnsJson} selector={selector} title={title} />, [columnsJson, groupsJson]);
}

/** A text field that sets a group's parameter to names, patterns and ranges, which the core resolves. */
function PatternField({ label, value, onCommit }: { label: string; value: string; onCommit(text: string): void }) {
  return (
    <label>
      {label}
      <input
        key={value}
        type="text"
        defaultValue={value}
        placeholder="Names, n* or n1:n50"
        spellcheck={false}
        onChange={({ currentTarget }) => onCommit(currentTarget.value)}
      />
    </label>
  );
}

function ColumnTable({ selector, title }: ColumnSelectorProps) {
  const { groups, columns, exclusive: isExclusive, clearedParam } = selector;
  const { values, setValues } = useParameterEditor();
  const appliedSelection: Selection = groups.map(({ members }) => members);
  /** The user's selection, until the run uses it. */
  const [draft, setDraft] = useState<{ selection: Selection; isExclusive: boolean }>();
  const [searchText, setSearchText] = useState("");
  const isPending =
    draft?.isExclusive === isExclusive && JSON.stringify(draft.selection) !== JSON.stringify(appliedSelection);
  if (draft && !isPending) setDraft(undefined);
  const selection = isPending ? draft.selection : appliedSelection;
  const selectedSets = selection.map((indices) => new Set(indices));
  const lastClickedIndexRef = useRef(0);

  const setGroupValues = (changes: ParamValues) =>
    setValues(clearedParam ? { ...changes, [clearedParam]: "" } : changes);

  /** Adds `columnIndices` to a group or removes them. The parameters change only once no group is empty. */
  function setSelected(groupIndex: number, columnIndices: number[], isSelected: boolean) {
    const changedIndices = new Set(columnIndices);
    const newSelection = selection.map((oldIndices, index) => {
      const otherIndices = oldIndices.filter((columnIndex) => !changedIndices.has(columnIndex));
      if (index !== groupIndex) return isSelected && isExclusive ? otherIndices : oldIndices;
      return isSelected ? [...otherIndices, ...columnIndices].sort((a, b) => a - b) : otherIndices;
    });
    setDraft({ selection: newSelection, isExclusive });
    if (newSelection.some((indices) => indices.length === 0)) return;
    const encodedGroups = newSelection.map((indices) => encodeColumns(columns, indices));
    setGroupValues(Object.fromEntries(groups.map(({ param }, index) => [param, encodedGroups[index]])));
  }

  /** Toggles one column or, with Shift, every usable column from the one last clicked. */
  function handleClick(event: MouseEvent, groupIndex: number, columnIndex: number) {
    const endpoints = [columnIndex, event.shiftKey ? lastClickedIndexRef.current : columnIndex];
    const columnIndices = [...columns.keys()].filter(
      (index) => index >= Math.min(...endpoints) && index <= Math.max(...endpoints) && columns[index].usable,
    );
    lastClickedIndexRef.current = columnIndex;
    setSelected(groupIndex, columnIndices, !selectedSets[groupIndex].has(columnIndex));
  }

  const matches = [...columns.entries()].filter(([, { name }]) =>
    name.toLowerCase().includes(searchText.toLowerCase()),
  );
  const emptyGroup = groups.find((_, index) => selection[index].length === 0);
  const unlistedCount = matches.length - MAX_LISTED_COLUMN_COUNT;
  const usage =
    unlistedCount > 0 ? `Search to list the other ${unlistedCount} columns.` : "Shift-click selects a range.";
  const hint = isPending ? "The run does not use this selection yet." : usage;
  return (
    <div class="column-selector">
      {columns.length > MAX_NARROW_COLUMN_COUNT &&
        groups.map(({ label, param }, groupIndex) => (
          <PatternField
            key={param}
            label={`${label} (${selection[groupIndex].length})`}
            value={String(values[param] ?? "")}
            onCommit={(text) => {
              setDraft(undefined);
              setGroupValues({ [param]: text });
            }}
          />
        ))}
      {columns.length > MAX_LISTED_COLUMN_COUNT && (
        <label>
          Search
          <input type="search" value={searchText} onInput={({ currentTarget }) => setSearchText(currentTarget.value)} />
        </label>
      )}
      <section aria-label={title}>
        <table>
          <thead>
            <tr>
              <th scope="col">Column</th>
              <th scope="col">First rows</th>
              {groups.map(({ label, param }, groupIndex) => (
                <th key={param} scope="col" class="checkbox-cell">
                  {label}
                  <button
                    type="button"
                    aria-label={`Clear ${label}`}
                    onClick={() => setSelected(groupIndex, selection[groupIndex], false)}
                  >
                    clear
                  </button>
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {matches
              .slice(0, MAX_LISTED_COLUMN_COUNT)
              .map(([columnIndex, { name, cells, remark, usable: isUsable }]) => (
                <tr key={name} class={selectedSets.some((indices) => indices.has(columnIndex)) ? "" : "unused"}>
                  <th scope="row" title={name}>
                    {name}
                  </th>
                  <td title={cells.join("\n")}>
                    {remark && <small>{remark}:</small>} {cells.join(" · ")}
                  </td>
                  {groups.map(({ label, param }, groupIndex) => (
                    <td key={param} class="checkbox-cell">
                      <input
                        type="checkbox"
                        aria-label={`${name} in ${label}`}
                        checked={selectedSets[groupIndex].has(columnIndex)}
                        disabled={!isUsable}
                        onClick={(event) => handleClick(event, groupIndex, columnIndex)}
                      />
                    </td>
                  ))}
                </tr>
              ))}
          </tbody>
        </table>
      </section>
      <p aria-live="polite" class={isPending ? "pending" : ""}>
        {emptyGroup ? `Select a column for “${emptyGroup.label}”.` : hint}
      </p>
    </div>
  );
}
