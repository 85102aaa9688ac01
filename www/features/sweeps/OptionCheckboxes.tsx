import type { Param, Value } from "../../client/index.ts";
import { formatValue } from "../../state/parameterText.ts";
import { listOptions } from "./sweepConfig.ts";

interface OptionCheckboxesProps {
  param: Param;
  selectedValues: Value[];
  onChange(selectedValues: Value[]): void;
}

/** One checkbox for each value of a choice or a switch, labelled as its control labels it. */
export function OptionCheckboxes({ param, selectedValues, onChange }: OptionCheckboxesProps) {
  const options = listOptions(param);
  const toggleOption = (toggled: Value) =>
    onChange(options.filter((option) => selectedValues.includes(option) !== (option === toggled)));
  return (
    <fieldset class="option-checkboxes">
      <legend>Values</legend>
      {options.map((option) => (
        <label key={String(option)}>
          <input type="checkbox" checked={selectedValues.includes(option)} onChange={() => toggleOption(option)} />
          {formatValue(param, option)}
        </label>
      ))}
    </fieldset>
  );
}
