import { useState } from "preact/hooks";
import type { Param, Value } from "../client/index.ts";
import { normaliseNumberText } from "../common/numberText.ts";
import { isNumeric, type NumericParam } from "../state/parameters.ts";
import { formatValue } from "../state/parameterText.ts";
import { useParameterEditor } from "./parameterEditor.ts";
import { computeStepSize, listLogarithmicValues, stepValue } from "./sliderRange.ts";

interface FieldProps<FieldParam, FieldValue> {
  id: string;
  param: FieldParam;
  value: FieldValue;
  onChange(value: Value): void;
}

const formatFieldValue = (value: number) => String(Number.isInteger(value) ? value : Number(value.toPrecision(3)));

/**
 * The label, input and help text of one parameter. The type of input follows from its kind. A switch
 * may have a slider for its `strength` beside it.
 */
export function Control({
  param,
  strength,
  idPrefix = "param",
}: {
  param: Param;
  strength?: Param;
  idPrefix?: string;
}) {
  const { params, values, setValue, openFormulaEditor } = useParameterEditor();
  const id = `${idPrefix}-${param.name}`;
  const value = values[param.name] ?? param.default;
  const onChange = (newValue: Value) => setValue(param.name, newValue);
  const inputAttributes = { id, "aria-describedby": `${id}-help` };
  const defaultSource = params.find(({ name }) => name === param.follows);
  return (
    <div class={`control ${param.kind}`}>
      <label for={id}>{param.label}</label>
      {param.kind === "switch" && (
        <input {...inputAttributes} type="checkbox" checked={value === true} onChange={() => onChange(!value)} />
      )}
      {param.kind === "choice" && (
        <select {...inputAttributes} value={String(value)} onChange={(event) => onChange(event.currentTarget.value)}>
          {param.choices.map((choice, index) => (
            <option key={choice} value={choice}>
              {param.labels[index]}
            </option>
          ))}
        </select>
      )}
      {param.kind === "text" && <TextField id={id} param={param} value={String(value)} onChange={onChange} />}
      {param.kind === "formula" && (
        <button {...inputAttributes} type="button" onClick={() => openFormulaEditor?.(param.name)}>
          {value && <code>{formatValue(param, value)}</code>}
          {value ? "Edit…" : "Write…"}
        </button>
      )}
      {isNumeric(param) && (
        <>
          <Slider id={id} param={param} value={Number(value)} onChange={onChange} />
          <span class="value-field" style={{ "--digit-count": formatFieldValue(Number(value)).length }}>
            <NumberField id={`${id}-exact`} param={param} value={Number(value)} onChange={onChange} />
            {param.unit}
          </span>
        </>
      )}
      {strength && <Control param={strength} />}
      <p class="help" role="tooltip" id={`${id}-help`}>
        {param.help}
        {defaultSource && ` Until you set it, it follows “${defaultSource.label}”.`}
      </p>
    </div>
  );
}

/**
 * Commits a test parameter on every keystroke. A training parameter restarts the run, so it waits for Enter or blur.
 */
function TextField({ id, param, value, onChange }: FieldProps<Extract<Param, { kind: "text" }>, string>) {
  const [draft, setDraft] = useState<string>();
  return (
    <input
      id={id}
      type="text"
      aria-describedby={`${id}-help`}
      autocomplete="off"
      maxLength={param.longest}
      value={draft ?? value}
      onInput={({ currentTarget }) => {
        setDraft(currentTarget.value);
        if (param.effect === "test") onChange(currentTarget.value);
      }}
      onChange={(event) => {
        setDraft(undefined);
        onChange(event.currentTarget.value);
      }}
      onBlur={() => setDraft(undefined)}
    />
  );
}

/** A range input. For a logarithmic parameter, its position is an index into `listLogarithmicValues`. */
function Slider({ id, param, value, onChange }: FieldProps<NumericParam, number>) {
  const logValues = param.logarithmic ? listLogarithmicValues(param) : undefined;
  const range = logValues
    ? { min: 0, max: logValues.length - 1, step: 1 }
    : { min: param.min, max: param.max, step: computeStepSize(param) };
  const position = logValues ? logValues.findIndex((logValue) => logValue >= value) : value;
  return (
    <input
      id={id}
      type="range"
      aria-describedby={`${id}-help`}
      aria-valuetext={`${value} ${param.unit}`.trim()}
      {...range}
      value={position}
      style={{ "--fill-percentage": `${(100 * (position - range.min)) / (range.max - range.min)}%` }}
      onInput={({ currentTarget: { valueAsNumber } }) => onChange(logValues?.[valueAsNumber] ?? valueAsNumber)}
    />
  );
}

const DIRECTIONS_BY_KEY: Record<string, 1 | -1 | undefined> = { ArrowUp: 1, ArrowDown: -1 };

/**
 * Commits its text on Enter or blur, for the core to validate. The arrow keys step as the slider does. It is a text
 * input, since a number input discards text such as "1,000" in some browsers and locales.
 */
export function NumberField({ id, param, value, onChange }: FieldProps<NumericParam, number>) {
  const [draft, setDraft] = useState<string>();

  function commitValue(newValue: Value) {
    setDraft(undefined);
    onChange(newValue);
  }

  function handleKeyDown(event: KeyboardEvent) {
    const direction = DIRECTIONS_BY_KEY[event.key];
    if (!direction) return;
    event.preventDefault();
    const draftValue = draft ? Number(normaliseNumberText(draft)) : Number.NaN;
    commitValue(stepValue(param, Number.isFinite(draftValue) ? draftValue : value, direction));
  }

  return (
    <input
      id={id}
      type="text"
      role="spinbutton"
      // A phone's decimal keypad has no minus sign.
      inputMode={param.min < 0 ? "text" : "decimal"}
      autocomplete="off"
      aria-label={param.label}
      aria-valuemin={param.min}
      aria-valuemax={param.max}
      aria-valuenow={value}
      value={draft ?? formatFieldValue(value)}
      onKeyDown={handleKeyDown}
      onInput={(event) => setDraft(event.currentTarget.value)}
      onChange={(event) => commitValue(normaliseNumberText(event.currentTarget.value))}
    />
  );
}
