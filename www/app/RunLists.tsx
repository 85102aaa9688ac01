// The lists of runs in the Tools menu. Any link or button in them calls `onAction`.

import { formatInteger } from "../common/format.ts";
import { formatLink } from "../common/link.ts";
import { describeDifferences, getPinColourRole, type RunSummary } from "../state/pins.ts";
import { hasModifierKey } from "../ui/PageLink.tsx";
import { getRoleColour } from "../views/colours.ts";
import type { SessionProps } from "./sessionProps.ts";

type RunListProps = SessionProps & { onAction(): void };

/** The experiment's pinned runs, each with a link back to it and a Remove button. */
export function PinList(props: RunListProps) {
  const { session, state, onAction } = props;
  if (state.pins.length === 0) return null;
  return (
    <ul class="run-list pins" aria-label="Pinned runs">
      {state.pins.map((pin) => (
        <li key={pin.letter} style={{ borderColor: getRoleColour(getPinColourRole(pin)) }}>
          <RunLink {...props} run={pin} prefix={`${pin.letter}: `} title="Go back to its settings" />
          <button
            type="button"
            aria-label={`Remove pin ${pin.letter}`}
            onClick={() => {
              session.removePin(pin);
              onAction();
            }}
          >
            Remove
          </button>
        </li>
      ))}
    </ul>
  );
}

/** The experiment's other recent runs, each with a link back to it. */
export function RecentRunList(props: RunListProps) {
  const runs = props.session.listRecentRuns();
  if (runs.length === 0) return null;
  return (
    <>
      <hr />
      <h2>Recent runs</h2>
      <ul class="run-list" aria-label="Recent runs">
        {runs.map((run) => (
          <li key={String(run.runKey)}>
            <RunLink {...props} run={run} prefix="" title="Return to this run" />
          </li>
        ))}
      </ul>
    </>
  );
}

function RunLink(props: RunListProps & { run: RunSummary; prefix: string; title: string }) {
  const { session, state, onAction, run, prefix, title } = props;

  function handleClick(event: MouseEvent) {
    if (hasModifierKey(event)) return;
    event.preventDefault();
    session.settings.openRun(run.overrides, run.runKey);
    onAction();
  }

  return (
    <a href={formatLink(state.experiment.id, run.overrides)} title={title} onClick={handleClick}>
      <b>
        {prefix}
        {run.step > 0 ? `${run.score?.toFixed(3) ?? "Trained"} at step ${formatInteger(run.step)}` : "Untrained"}
      </b>
      <small>{describeDifferences(run, state).join(", ") || "The current settings"}</small>
    </a>
  );
}
