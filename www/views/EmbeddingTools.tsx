import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import type { EmbeddingView, Projection } from "../client/index.ts";
import { useParameterEditor } from "../ui/parameterEditor.ts";
import { countAxes } from "./embeddingLayout.ts";

/** What the user has chosen to see. None of it is a parameter of the run. */
export interface DisplayOptions {
  variableName?: string;
  projectionName?: string;
  /** The projection's axes that are drawn as x, y and z. */
  axisIndices: number[];
  is3d: boolean;
  showsThumbnails: boolean;
  showsPath: boolean;
}

export const DEFAULT_OPTIONS: DisplayOptions = {
  axisIndices: [0, 1, 2],
  is3d: false,
  showsThumbnails: true,
  showsPath: true,
};

const hasThreeAxes = (projection: Projection) => countAxes(projection) >= 3;

/** Returns what `options` select of `embedding`. A choice that it lacks, as after a new run, gives the default. */
export function resolveOptions(embedding: EmbeddingView, options: DisplayOptions) {
  const { projections, variables } = embedding;
  const is3d = options.is3d && projections.some(hasThreeAxes);
  const candidates = is3d ? projections.filter(hasThreeAxes) : projections;
  const projection = candidates.find(({ name }) => name === options.projectionName) ?? candidates[0];
  const axisCount = countAxes(projection);
  const selectShown = (indices: number[]) => indices.slice(0, Math.min(axisCount, is3d ? 3 : 2));
  const chosenIndices = selectShown(options.axisIndices);
  const isValid = projection.name === options.projectionName && chosenIndices.every((index) => index < axisCount);
  return {
    variable: variables.find(({ name }) => name === options.variableName) ?? variables.at(0),
    projection,
    axisIndices: isValid ? chosenIndices : selectShown(DEFAULT_OPTIONS.axisIndices),
    is3d,
    showsThumbnails: options.showsThumbnails && !!embedding.thumbnails,
    showsPath: options.showsPath && embedding.pathStarts.length > 0,
  };
}

interface EmbeddingToolsProps {
  embedding: EmbeddingView;
  options: DisplayOptions;
  onChange(changes: Partial<DisplayOptions>): void;
}

/** The menus and switches of an embedding. */
export function EmbeddingTools({ embedding, options, onChange }: EmbeddingToolsProps) {
  const { projections, variables, variableMenu, selectionParam } = embedding;
  const { variable, projection, axisIndices, ...switches } = resolveOptions(embedding, options);
  const { values, setValues } = useParameterEditor();
  const variableNames = useMemo(() => variableMenu?.names ?? variables.map(({ name }) => name), [embedding]);
  const projectionNames = projections.map(({ name }) => name);
  // The parameter changes before the snapshot does.
  const requestedName = variableMenu && variableNames.find((name) => name === values[variableMenu.param]);

  /** Shows `axis` as `dimension`. If it is shown as another, the two change places. */
  function selectAxis(dimension: number, axis: number) {
    const indices = [...new Set([...axisIndices, ...DEFAULT_OPTIONS.axisIndices])].slice(0, 3);
    const swapped = indices.map((index) => (index === axis ? indices[dimension] : index));
    onChange({ projectionName: projection.name, axisIndices: swapped.with(dimension, axis) });
  }

  const renderSwitch = (key: keyof typeof switches, label: string) => (
    <button type="button" aria-pressed={switches[key]} onClick={() => onChange({ [key]: !switches[key] })}>
      {label}
    </button>
  );
  return (
    <div class="actions embedding-tools">
      {variableNames.length > 1 && (
        <Menu
          label="Colour by"
          names={variableNames}
          selectedName={requestedName ?? variable?.name}
          onSelect={(name) =>
            variableMenu
              ? setValues({ ...variableMenu.otherValues, [variableMenu.param]: name })
              : onChange({ variableName: name })
          }
        />
      )}
      {projections.length > 1 && (
        <Menu
          label="Show"
          names={projectionNames}
          selectedName={projection.name}
          onSelect={(projectionName, index) =>
            onChange({
              projectionName,
              axisIndices: DEFAULT_OPTIONS.axisIndices,
              is3d: switches.is3d && hasThreeAxes(projections[index]),
            })
          }
        />
      )}
      {projections.some(hasThreeAxes) && renderSwitch("is3d", "3-D")}
      {embedding.thumbnails && renderSwitch("showsThumbnails", "Pictures")}
      {embedding.pathStarts.length > 0 && renderSwitch("showsPath", "Path")}
      {projection.axisNames.length > axisIndices.length && (
        <span class="axis-menus">
          {axisIndices.map((axis, dimension) => (
            <Menu
              key={dimension}
              label={"XYZ"[dimension]}
              names={projection.axisNames}
              selectedName={projection.axisNames[axis]}
              onSelect={(_, index) => selectAxis(dimension, index)}
            />
          ))}
        </span>
      )}
      {selectionParam && !embedding.thumbnails && <NumberField label={embedding.pointNoun} param={selectionParam} />}
    </div>
  );
}

interface MenuProps {
  label: string;
  names: string[];
  selectedName?: string;
  onSelect(name: string, index: number): void;
}

function Menu({ label, names, selectedName, onSelect }: MenuProps) {
  // A table may have thousands of columns.
  const options = useMemo(
    () =>
      names.map((name) => (
        <option key={name} value={name}>
          {name}
        </option>
      )),
    [names],
  );
  return (
    <label class="field">
      {label}
      <select
        aria-label={label}
        value={selectedName}
        onChange={({ currentTarget }) => onSelect(currentTarget.value, currentTarget.selectedIndex)}
      >
        {options}
      </select>
    </label>
  );
}

/** Edits the number of the selected point. It is uncontrolled, so that a snapshot does not undo what is being typed. */
function NumberField({ label, param }: { label: string; param: string }) {
  const { values, setValue } = useParameterEditor();
  const inputRef = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => {
    if (inputRef.current) inputRef.current.value = String(values[param]);
  }, [values[param]]);
  return (
    <label class="field">
      {label}
      <input
        ref={inputRef}
        type="number"
        min={1}
        required
        onChange={({ currentTarget }) => currentTarget.reportValidity() && setValue(param, currentTarget.valueAsNumber)}
      />
    </label>
  );
}
