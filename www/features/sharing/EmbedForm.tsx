import { useLayoutEffect, useState } from "preact/hooks";
import type { Param } from "../../client/index.ts";
import { type PageOptions, pageOptions } from "../../common/pageOptions.ts";
import { isConditionMet } from "../../state/parameters.ts";
import { formatValue } from "../../state/parameterText.ts";
import type { DisplayState } from "../../state/sessionState.ts";
import { readTabValue, writeTabValue } from "../../storage/tabStorage.ts";
import { CopyableText } from "../../ui/CopyableText.tsx";
import { buildSharedUrl } from "./sharedUrl.ts";

const escapeAttribute = (text: string) => text.replaceAll("&", "&amp;").replaceAll('"', "&quot;");

/** Generates the HTML of an iframe with the current settings, and lets the user choose what it shows. */
export function EmbedForm({ state }: { state: DisplayState }) {
  const { experiment, snapshot } = state;
  const storageName = `embed ${experiment.id}`;
  const [options, setOptions] = useState(
    () => readTabValue<PageOptions>(storageName) ?? { ...pageOptions, embed: true, projector: false },
  );
  useLayoutEffect(() => void writeTabValue(storageName, options), [options]);
  const url = buildSharedUrl(state, options);
  const title = escapeAttribute(`${experiment.title}, in Coherence Playground`);
  const permissions = `clipboard-write${experiment.slots.some(({ kind }) => kind === "clips") ? "; camera" : ""}`;
  const html = `<iframe src="${escapeAttribute(url)}" title="${title}" width="100%" height="800" allow="${permissions}"></iframe>`;
  return (
    <div class="embed-form">
      <CopyableText label="Code" text={html} rowCount={3} />
      <a href={url} target="_blank" rel="noopener">
        Preview in a new tab
      </a>
      <label>
        <input
          type="checkbox"
          checked={options.hideLesson}
          onChange={() => setOptions({ ...options, hideLesson: !options.hideLesson })}
        />
        Hide the lesson, for homework
      </label>
      <VisibilityCheckboxes
        legend="Panels"
        items={snapshot?.panels.map(({ id, title }) => ({ name: id, label: title })) ?? []}
        hiddenNames={options.hidePanels}
        onChange={(hidePanels) => setOptions({ ...options, hidePanels })}
      />
      <VisibilityCheckboxes
        legend="Controls"
        items={listControls(state, options.hideControls)}
        hiddenNames={options.hideControls}
        onChange={(hideControls) => setOptions({ ...options, hideControls })}
      />
    </div>
  );
}

interface CheckboxItem {
  name: string;
  label: string;
  /** What the item needs in order to appear, if the embed does not start with that. */
  requirement?: string;
  /** The embed hides every control that could meet `requirement`. */
  isUnreachable?: boolean;
}

/** Lists the file inputs and the controls, of which some apply only with a file or with other parameter values. */
function listControls({ experiment: { params, slots }, values }: DisplayState, hiddenNames: string[]): CheckboxItem[] {
  const isHidden = ({ name }: { name: string }) => hiddenNames.includes(name);
  const toItem = ({ name, label, conditions, withFile }: Param): CheckboxItem => {
    const unmetConditions = conditions.filter((condition) => !isConditionMet(condition, values));
    const requirements = unmetConditions.flatMap((condition) =>
      params
        .filter((param) => param.name === condition.name)
        .map(
          (param) =>
            `${param.label}: ${condition.isNegated ? "not " : ""}${condition.values.map((value) => formatValue(param, value)).join(" or ")}`,
        ),
    );
    return {
      name,
      label,
      requirement: [...(withFile ? ["a file"] : []), ...requirements].join(" and "),
      isUnreachable: unmetConditions.some(isHidden) || (withFile && slots.every(isHidden)),
    };
  };
  return [...slots, ...params.filter(({ pictured: isEditedInView }) => !isEditedInView).map(toItem)];
}

interface VisibilityCheckboxesProps {
  legend: string;
  items: CheckboxItem[];
  hiddenNames: string[];
  onChange(hiddenNames: string[]): void;
}

/** One checkbox per item, which is checked unless the item is in `hiddenNames` or cannot appear. */
function VisibilityCheckboxes({ legend, items, hiddenNames, onChange }: VisibilityCheckboxesProps) {
  const toggleItem = (name: string) =>
    onChange(hiddenNames.includes(name) ? hiddenNames.filter((other) => other !== name) : [...hiddenNames, name]);
  return (
    <fieldset>
      <legend>
        <b>{legend} to show</b>
        <button type="button" onClick={() => onChange([])}>
          All
        </button>
        <button type="button" onClick={() => onChange(items.map(({ name }) => name))}>
          None
        </button>
      </legend>
      {items.map(({ name, label, requirement, isUnreachable }) => (
        <label key={name}>
          <input
            type="checkbox"
            checked={!isUnreachable && !hiddenNames.includes(name)}
            disabled={isUnreachable}
            onChange={() => toggleItem(name)}
          />
          <span>
            {label}
            {requirement && <small class="remark"> with {requirement}</small>}
          </span>
        </label>
      ))}
    </fieldset>
  );
}
