import type { ComponentChildren } from "preact";
import type { Preset } from "../client/index.ts";
import { hasFiles } from "../state/loadedFiles.ts";
import { SkipLinks } from "./SkipLinks.tsx";
import type { SessionProps } from "./sessionProps.ts";

/** A negative control is a preset with which learning is meant to fail. */
const isNegativeControl = (preset: Preset) => preset.control;

/** The experiment's summary, followed by `children`, and the preset menu with the selected preset's help. */
export function Headline({ session, state, children }: SessionProps & { children?: ComponentChildren }) {
  const { experiment, values, files } = state;
  const presets = experiment.presetDetails;
  const preset = presets.find(({ name }) => name === values.preset);
  const setsBuiltInData = experiment.params.some(({ name, withFile }) => withFile === false && preset?.values[name]);
  const isOverriddenByFile = setsBuiltInData && hasFiles(files);
  return (
    <div class="headline">
      <h1>{experiment.summary}</h1>
      {children}
      <label class="field">
        Preset
        <select
          value={String(values.preset)}
          onChange={(event) => session.settings.selectPreset(event.currentTarget.value)}
        >
          {presets.filter((candidate) => !isNegativeControl(candidate)).map(renderPresetOption)}
          <optgroup label="Negative controls">{presets.filter(isNegativeControl).map(renderPresetOption)}</optgroup>
        </select>
      </label>
      {preset && preset.name !== "default" && (
        <p class="preset-help" role="note">
          {isNegativeControl(preset) ? (
            <b class="negative-control">Negative control, meant to fail</b>
          ) : (
            <b>{preset.label}</b>
          )}
          {isOverriddenByFile ? "Your file replaces this preset's data, until you remove it." : preset.help}
        </p>
      )}
      <SkipLinks />
    </div>
  );
}

function renderPresetOption(preset: Preset) {
  return (
    <option key={preset.name} value={preset.name}>
      {isNegativeControl(preset) ? `Control: ${preset.label}` : preset.label}
    </option>
  );
}
