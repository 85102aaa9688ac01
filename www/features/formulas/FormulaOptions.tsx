import type { Param } from "../../client/index.ts";
import { isControlVisible } from "../../common/pageOptions.ts";
import type { ParamValues } from "../../state/parameters.ts";
import { Control } from "../../ui/Control.tsx";
import { ParameterEditorContext, useParameterEditor } from "../../ui/parameterEditor.ts";

/** Lists the parameters that apply only while the formula parameter `name` is set, such as a predictor. */
export const listOptionParams = (params: Param[], name: string) =>
  params
    .filter(({ conditions }) => conditions.some((condition) => condition.name === name && condition.isNegated))
    .filter(isControlVisible);

interface FormulaOptionsProps {
  params: Param[];
  /** The values that have not been applied yet. */
  pendingValues: ParamValues;
  onChange(changes: ParamValues): void;
}

/** Repeats the controls of `params`, whose column the editor may have replaced. */
export function FormulaOptions({ params, pendingValues, onChange }: FormulaOptionsProps) {
  const editor = useParameterEditor();
  const values = { ...editor.values, ...pendingValues };
  return (
    <ParameterEditorContext.Provider value={{ ...editor, values, setValues: onChange }}>
      <div class="controls training formula-options">
        {params.map((param) => (
          <Control key={param.name} param={param} idPrefix="option" />
        ))}
      </div>
    </ParameterEditorContext.Provider>
  );
}
