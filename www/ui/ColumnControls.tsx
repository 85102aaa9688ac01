import type { Column, Effect, Param } from "../client/index.ts";
import { isControlVisible, pageOptions } from "../common/pageOptions.ts";
import { isParamActive } from "../state/parameters.ts";
import { Control } from "./Control.tsx";
import { Icon } from "./Icon.tsx";
import { useParameterEditor } from "./parameterEditor.ts";
import "./controls.css";

const LEGENDS_BY_EFFECT = {
  test: { icon: "eye", title: "Test", description: "keeps the weights" },
  training: { icon: "restart", title: "Training", description: "restarts the run" },
} as const;

/** In an embed that hides controls, a group with at most this many shows them all. */
const MAX_EXPANDED_CONTROL_COUNT = 6;

/** These have controls above the columns. */
const PAGE_LEVEL_PARAM_NAMES = ["seed", "preset"];

/** The controls of one column, grouped by their effect on the run. `hasFile` is true if the user has loaded a file. */
export function ColumnControls({ column, hasFile }: { column: Column; hasFile: boolean }) {
  const { params, values } = useParameterEditor();
  const hasControl = ({ name, pictured: isEditedInView }: Param) =>
    !isEditedInView && !PAGE_LEVEL_PARAM_NAMES.includes(name);
  const appliesToData = ({ withFile }: Param) => (withFile ?? hasFile) === hasFile;
  const activeParams = params.filter(
    (param) => param.column === column && hasControl(param) && appliesToData(param) && isParamActive(param, values),
  );
  return (
    <>
      {(["test", "training"] as const).map((effect) => (
        <ControlGroup key={effect} effect={effect} params={activeParams.filter((param) => param.effect === effect)} />
      ))}
    </>
  );
}

/** Controls with the same effect. The advanced ones are collapsed, unless an embed has selected them or shows few. */
function ControlGroup({ effect, params }: { effect: Effect; params: Param[] }) {
  const visibleParams = params.filter(isControlVisible);
  if (visibleParams.length === 0) return null;
  const { icon, title, description } = LEGENDS_BY_EFFECT[effect];
  const isSelection =
    pageOptions.hideControls.length > 0 &&
    (visibleParams.length <= MAX_EXPANDED_CONTROL_COUNT || visibleParams.every((param) => param.folded));
  const advancedParams = isSelection ? [] : visibleParams.filter((param) => param.folded);
  return (
    <fieldset class={`controls ${effect}`}>
      <legend>
        <Icon name={icon} />
        <b>{title}</b> <span>{description}</span>
      </legend>
      <ControlList params={visibleParams.filter((param) => !advancedParams.includes(param))} />
      {advancedParams.length > 0 && (
        <details>
          <summary>{advancedParams.length} more</summary>
          <ControlList params={advancedParams} />
        </details>
      )}
    </fieldset>
  );
}

/** A switch `x` shares its row with the parameter `xStrength`. */
function ControlList({ params }: { params: Param[] }) {
  const strengths = params.map((param) => params.find(({ name }) => name === `${param.name}Strength`));
  return (
    <div class="control-list">
      {params.map(
        (param, index) =>
          !strengths.includes(param) && <Control key={param.name} param={param} strength={strengths[index]} />,
      )}
    </div>
  );
}
