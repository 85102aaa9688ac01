import { listChapters } from "../features/course/outline.ts";
import { ShareMenu } from "../features/sharing/ShareMenu.tsx";
import type { ExperimentSummary } from "../state/catalogue.ts";
import { isNumeric } from "../state/parameters.ts";
import { getResumeLink } from "../storage/tabState.ts";
import { NumberField } from "../ui/Control.tsx";
import { Icon } from "../ui/Icon.tsx";
import { BrandLink } from "../ui/PageLink.tsx";
import { Scrubber } from "./Scrubber.tsx";
import type { SessionProps } from "./sessionProps.ts";
import { ToolsMenu } from "./ToolsMenu.tsx";
import "./toolbar.css";

const SPEEDS = [
  { label: "Slow", paceSeconds: 40 },
  { label: "Normal", paceSeconds: 10 },
  { label: "Fast", paceSeconds: 3 },
  { label: "Top", paceSeconds: null },
];

/** The bar at the top of an experiment's page, with the controls that all experiments share. */
export function Toolbar({ catalogue, session, state }: SessionProps & { catalogue: ExperimentSummary[] }) {
  const { experiment, values, paceSeconds } = state;
  const seedParam = experiment.params.find(({ name }) => name === "seed");
  return (
    <header class="toolbar">
      <BrandLink />
      <ExperimentMenu catalogue={catalogue} selectedId={experiment.id} />
      <TrainingButtons session={session} state={state} />
      {seedParam && isNumeric(seedParam) && (
        <label class="field seed" for="seed" title={seedParam.help}>
          Seed
          <NumberField
            id="seed"
            param={seedParam}
            value={Number(values.seed)}
            onChange={(seed) => session.settings.setValues({ seed })}
          />
        </label>
      )}
      <label class="field">
        Speed
        <select
          onChange={(event) => session.training.setPace(SPEEDS[event.currentTarget.selectedIndex]?.paceSeconds ?? null)}
        >
          {SPEEDS.map((speed) => (
            <option key={speed.label} selected={speed.paceSeconds === paceSeconds}>
              {speed.label}
            </option>
          ))}
        </select>
      </label>
      <Scrubber session={session} state={state} />
      <ToolsMenu session={session} state={state} />
      <ShareMenu state={state} />
    </header>
  );
}

function TrainingButtons({ session: { training, settings }, state: { isTraining } }: SessionProps) {
  return (
    <div class="training-buttons">
      <button type="button" class="train" onClick={() => (isTraining ? training.pause() : training.start())}>
        <Icon name={isTraining ? "pause" : "play"} />
        {isTraining ? "Pause" : "Train"}
      </button>
      <button type="button" title="Take one training step" onClick={() => training.trainOneStep()}>
        <Icon name="step" />
        Step
      </button>
      <button type="button" title="Restart with the same seed" onClick={() => settings.resetRun()}>
        <Icon name="restart" />
        Reset
      </button>
      <button
        type="button"
        title="Restart with other initial weights and examples"
        onClick={() => settings.randomiseSeed()}
      >
        <Icon name="dice" />
        New seed
      </button>
    </div>
  );
}

function ExperimentMenu({ catalogue, selectedId }: { catalogue: ExperimentSummary[]; selectedId: string }) {
  return (
    <select
      class="experiment"
      aria-label="Experiment"
      value={selectedId}
      onChange={(event) => location.assign(getResumeLink(event.currentTarget.value))}
    >
      {listChapters(catalogue).map(({ title, experiments }) => (
        <optgroup key={title} label={title}>
          {experiments.map((experiment) => (
            <option key={experiment.id} value={experiment.id}>
              {experiment.title}
            </option>
          ))}
        </optgroup>
      ))}
    </select>
  );
}
