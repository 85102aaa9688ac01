import { useLayoutEffect, useReducer, useState } from "preact/hooks";
import type { Param } from "../../client/index.ts";
import { formatError } from "../../common/errors.ts";
import { isFormulaConstant, listConstantParams } from "../../state/formulaConstants.ts";
import { isNumeric } from "../../state/parameters.ts";
import { replaceKeysWithLabels } from "../../state/parameterText.ts";
import type { DisplayState } from "../../state/sessionState.ts";
import { Dialog } from "../../ui/Dialog.tsx";
import { createEnterKeyHandler } from "../../ui/keyboard.ts";
import { OptionCheckboxes } from "./OptionCheckboxes.tsx";
import { SweepReport, SweepStatus } from "./SweepReport.tsx";
import type { Sweep } from "./sweep.ts";
import {
  createSweepConfig,
  describeFixedSettings,
  listSweepableParams,
  MAX_SEED_COUNT,
  matchesPageConfig,
  splitNumberList,
  suggestValues,
} from "./sweepConfig.ts";
import { addSweep, listSweeps } from "./sweepStore.ts";

const DEFAULT_SEED_COUNT = 3;
const HINT =
  "One run can be lucky. A sweep trains at each value with several seeds, keeps your other settings unless it sweeps the preset, and draws the mean score with its standard deviation. Your current run is unaffected.";

interface SweepDialogProps {
  state: DisplayState;
  onClose(): void;
}

/** A form that starts a sweep of one parameter over several seeds, and that sweep's results. */
export function SweepDialog(props: SweepDialogProps) {
  const [constantParams, setConstantParams] = useState<Param[]>();
  useLayoutEffect(() => {
    // This fails only if the formula's code did not load, which its run has reported.
    listConstantParams(props.state).then(setConstantParams, () => setConstantParams([]));
  }, [props.state.values]);
  return constantParams && <SweepForm {...props} params={[...constantParams, ...listSweepableParams(props.state)]} />;
}

function SweepForm({ state, params, onClose }: SweepDialogProps & { params: Param[] }) {
  const [, forceRender] = useReducer<number, void>((renderCount) => renderCount + 1, 0);
  const [sweep, ...earlierSweeps] = listSweeps(state.experiment);
  const isRunning = !!sweep?.isRunning;
  const lastConfig = params.some(({ name }) => name === sweep?.config.param.name) ? sweep?.config : undefined;
  const [param, setParam] = useState(lastConfig?.param ?? params[0]);
  const [valuesText, setValuesText] = useState((lastConfig?.values ?? suggestValues(param)).join(", "));
  const [selectedOptions, setSelectedOptions] = useState(lastConfig?.values ?? suggestValues(param));
  const [seedCountText, setSeedCountText] = useState(String(lastConfig?.seeds.length ?? DEFAULT_SEED_COUNT));
  const [errorMessage, setErrorMessage] = useState<string>();

  useLayoutEffect(() => {
    if (!sweep) return;
    sweep.onChange = forceRender;
    return () => (sweep.onChange = undefined);
  }, [sweep]);

  function selectParam(newParam: Param) {
    setParam(newParam);
    setValuesText(suggestValues(newParam).join(", "));
    setSelectedOptions(suggestValues(newParam));
  }

  async function startSweep() {
    if (isRunning) return;
    try {
      const values = isNumeric(param) ? splitNumberList(valuesText, param) : selectedOptions;
      const config = await createSweepConfig(state, param, values, Number(seedCountText));
      addSweep(config, state.files);
      setErrorMessage(undefined);
      forceRender();
    } catch (error) {
      setErrorMessage(replaceKeysWithLabels(formatError(error), state.experiment.params));
    }
  }

  const startOnEnter = createEnterKeyHandler(startSweep);
  return (
    <Dialog title="Sweep a parameter" onClose={onClose}>
      <div class="form-row">
        <label>
          Parameter
          <select value={param.name} onChange={(event) => selectParam(params[event.currentTarget.selectedIndex])}>
            {params.map(({ name, label }) => (
              <option key={name} value={name}>
                {label}
              </option>
            ))}
          </select>
        </label>
        {isNumeric(param) ? (
          <label class="wide">
            {isFormulaConstant(param) ? "Values" : `Values, from ${param.min} to ${param.max}`}
            <input
              type="text"
              value={valuesText}
              onKeyDown={startOnEnter}
              onInput={(event) => setValuesText(event.currentTarget.value)}
            />
          </label>
        ) : (
          <OptionCheckboxes param={param} selectedValues={selectedOptions} onChange={setSelectedOptions} />
        )}
        <label>
          Seeds
          <input
            type="number"
            min={1}
            max={MAX_SEED_COUNT}
            value={seedCountText}
            onKeyDown={startOnEnter}
            onInput={(event) => setSeedCountText(event.currentTarget.value)}
          />
        </label>
        <button type="button" class="primary" aria-disabled={isRunning} onClick={startSweep}>
          Run the sweep
        </button>
      </div>
      {errorMessage && (
        <p class="warning" role="alert">
          {errorMessage}
        </p>
      )}
      {sweep ? <SweepStatus sweep={sweep} /> : <p class="hint">{HINT}</p>}
      {sweep &&
        (matchesPageConfig(sweep.config, state) ? (
          <SweepReport sweep={sweep} />
        ) : (
          <details>
            <summary>{`The settings or files have changed since this sweep. Show its results for ${describeFixedSettings(sweep.config)}`}</summary>
            <SweepReport sweep={sweep} />
          </details>
        ))}
      {earlierSweeps.map((earlierSweep) => (
        <EarlierSweep key={earlierSweep} sweep={earlierSweep} />
      ))}
    </Dialog>
  );
}

/** The collapsed results of a sweep that a later one has replaced. */
function EarlierSweep({ sweep }: { sweep: Sweep }) {
  const [isOpen, setIsOpen] = useState(false);
  return (
    <details onToggle={(event) => setIsOpen(event.currentTarget.open)}>
      <summary>{`Earlier sweep of ${sweep.config.param.label}, with ${describeFixedSettings(sweep.config)}`}</summary>
      {isOpen && <SweepReport sweep={sweep} />}
    </details>
  );
}
