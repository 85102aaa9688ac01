import { useState } from "preact/hooks";
import { readTabValue, writeTabValue } from "../storage/tabStorage.ts";
import type { FormulaStart } from "../ui/parameterEditor.ts";
import { createLazyView } from "../views/lazyView.tsx";
import type { SessionProps } from "./sessionProps.ts";

const FormulaEditor = createLazyView(
  async () => (await import("../features/formulas/FormulaEditor.tsx")).FormulaEditor,
);

/** The formula parameter whose editor is open. */
interface OpenFormula {
  name: string;
  start?: FormulaStart;
}

/** Holds the experiment's `OpenFormula`. A reload reopens its editor. */
export function useOpenFormula(experimentId: string) {
  const storageName = `open formula ${experimentId}`;
  const [openFormula, setOpenFormula] = useState(() => readTabValue<OpenFormula[]>(storageName)?.[0]);
  function storeOpenFormula(newFormula?: OpenFormula) {
    writeTabValue(storageName, newFormula ? [{ name: newFormula.name }] : []);
    setOpenFormula(newFormula);
  }
  return [openFormula, storeOpenFormula] as const;
}

/** The formula editor. On a wide screen it replaces the first two columns, so that the results stay in view. */
export function FormulaColumn({
  session,
  state,
  name,
  start,
  onClose,
}: SessionProps & OpenFormula & { onClose(): void }) {
  const param = state.experiment.params.find((param) => param.name === name);
  if (!param) return null;

  function closeEditor() {
    onClose();
    requestAnimationFrame(() => document.getElementById(`param-${name}`)?.focus());
  }

  return (
    <section
      class="column formula-editor"
      aria-label="Formula editor"
      onKeyDown={(event) => event.key === "Escape" && !event.defaultPrevented && closeEditor()}
    >
      <h2>{param.label}</h2>
      <button type="button" onClick={closeEditor}>
        Close
      </button>
      <FormulaEditor key={name} session={session} state={state} param={param} start={start} />
    </section>
  );
}
