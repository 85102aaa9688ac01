import { useState } from "preact/hooks";
import type { Action } from "../client/index.ts";
import type { ParamValues } from "../state/parameters.ts";
import { useParameterEditor } from "../ui/parameterEditor.ts";

/** Returns true if every value is empty or all zeros: no strokes, no text and no bit set. */
const isBlank = (values: ParamValues) => Object.values(values).every((value) => /^0*$/.test(String(value)));

/**
 * A panel's buttons, each of which sets some parameters. One that clears a drawing can be undone until the next edit.
 */
export function PanelActions({ actions }: { actions: Action[] }) {
  const { values, setValues } = useParameterEditor();
  const [lastClear, setLastClear] = useState<{ oldValues: ParamValues; newValues: ParamValues }>();
  const isApplied = (changes: ParamValues) => Object.entries(changes).every(([name, value]) => values[name] === value);

  function applyValues(newValues: ParamValues) {
    if (isApplied(newValues)) return;
    const oldValues = Object.fromEntries(Object.keys(newValues).map((name) => [name, values[name]]));
    setLastClear(isBlank(newValues) ? { oldValues, newValues } : undefined);
    setValues(newValues);
  }

  return (
    <>
      {actions.map(({ label, values }) => (
        <button key={label} type="button" aria-disabled={isApplied(values)} onClick={() => applyValues(values)}>
          {label}
        </button>
      ))}
      {lastClear && isApplied(lastClear.newValues) && (
        <button type="button" onClick={() => applyValues(lastClear.oldValues)}>
          Restore
        </button>
      )}
    </>
  );
}
