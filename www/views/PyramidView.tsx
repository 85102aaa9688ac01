import type { Pyramid } from "../client/index.ts";
import { formatDecimal } from "../common/format.ts";
import { useParameterEditor } from "../ui/parameterEditor.ts";
import { getChipColour } from "./colours.ts";
import "./pyramid.css";

/**
 * The state of each subnet of a hierarchy, level by level, and the classifier's predictions. A click selects a subnet.
 */
export function PyramidView({ pyramid }: { pyramid: Pyramid }) {
  const {
    tiers: levels,
    verdict: predictions,
    verdictNote,
    pick: selectionParamName,
    picked: selectedNumber,
  } = pyramid;
  const { setValue } = useParameterEditor();
  let subnetCount = 0;
  return (
    <div class="pyramid">
      {levels.map(({ label, note, columns: columnCount, units: subnets }) => (
        <div key={label} class="level" style={{ "--column-count": columnCount }}>
          <b>{label}</b>
          <div class="units">
            {subnets.map((chip) => {
              // Subnets are numbered from 1, through all levels.
              const subnetNumber = ++subnetCount;
              return (
                // biome-ignore lint/a11y: a shortcut for pointers; the parameter's own control serves keyboards
                <span
                  key={subnetNumber}
                  class={subnetNumber === selectedNumber ? "selected" : ""}
                  style={{ background: getChipColour(chip) }}
                  onClick={() => setValue(selectionParamName, subnetNumber)}
                >
                  {chip.text}
                </span>
              );
            })}
          </div>
          <small>{note}</small>
        </div>
      ))}
      <div class="level predictions">
        <b>Classifier</b>
        <ol>
          {predictions.map(([label, probability], index) => (
            <li key={index} style={{ "--fraction": probability }}>
              <span class="name">{label}</span> {formatDecimal(probability)}
            </li>
          ))}
        </ol>
        <small>{verdictNote}</small>
      </div>
    </div>
  );
}
