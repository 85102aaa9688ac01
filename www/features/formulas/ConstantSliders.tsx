import { useRef } from "preact/hooks";
import type { NamedConstant, Param, Value } from "../../client/index.ts";
import { createConstantParam } from "../../state/formulaConstants.ts";
import type { NumericParam } from "../../state/parameters.ts";
import { Control } from "../../ui/Control.tsx";
import { ParameterEditorContext, useParameterEditor } from "../../ui/parameterEditor.ts";

interface ConstantSlidersProps {
  formulaParam: Param;
  constants: NamedConstant[];
  /** While the text has a syntax error, `constants` are those of an earlier text. */
  isDisabled: boolean;
  onChange(name: string, value: Value): void;
}

/** A control for each named constant of a formula. */
export function ConstantSliders({ formulaParam, constants, isDisabled, onChange }: ConstantSlidersProps) {
  if (constants.length === 0) {
    return <p class="hint">A line such as “weight = 0.5” becomes a slider, and each named scalar a chart.</p>;
  }
  return (
    <fieldset class="controls training" disabled={isDisabled}>
      <legend>
        <b>Constants</b> <span>a change edits the text and restarts the run</span>
      </legend>
      <div class="control-list">
        {constants.map((constant) => (
          <ConstantSlider key={constant.name} formulaParam={formulaParam} constant={constant} onChange={onChange} />
        ))}
      </div>
    </fieldset>
  );
}

function ConstantSlider({
  formulaParam,
  constant,
  onChange,
}: Omit<ConstantSlidersProps, "constants" | "isDisabled"> & { constant: NamedConstant }) {
  const editor = useParameterEditor();
  const paramRef = useRef<NumericParam>(null);
  const sliderValuesRef = useRef(new Set<Value>());
  // The range follows a value that was typed, and stays fixed while the slider moves.
  if (!paramRef.current || !sliderValuesRef.current.has(constant.value)) {
    paramRef.current = createConstantParam(formulaParam, constant);
    sliderValuesRef.current = new Set([constant.value]);
  }
  const param = paramRef.current;

  function setValues({ [param.name]: value }: Record<string, Value>) {
    sliderValuesRef.current.add(value);
    onChange(constant.name, value);
  }

  return (
    <ParameterEditorContext.Provider value={{ ...editor, values: { [param.name]: constant.value }, setValues }}>
      <Control param={param} />
    </ParameterEditorContext.Provider>
  );
}
