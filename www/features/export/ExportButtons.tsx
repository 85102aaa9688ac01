import type { Session } from "../../state/session.ts";
import type { DisplayState } from "../../state/sessionState.ts";
import { Icon } from "../../ui/Icon.tsx";
import { UNTRAINED_EXPORT_HINT } from "../../ui/untrainedContext.ts";
import { downloadExport } from "./runFiles.ts";

/** A download button for each file that the snapshot lists in `exports`, disabled at step 0. */
export function ExportButtons({
  session,
  state: { snapshot, isRestarting },
}: {
  session: Session;
  state: DisplayState;
}) {
  if (!snapshot?.exports.length) return null;
  const isUntrained = snapshot.step === 0;
  return (
    <div class="actions">
      {snapshot.exports.map(({ name, label }) => (
        <button
          key={name}
          type="button"
          title={isUntrained ? UNTRAINED_EXPORT_HINT : `Saves ${name}`}
          disabled={isRestarting || isUntrained}
          onClick={() => downloadExport(session, name)}
        >
          <Icon name="download" />
          {label}
        </button>
      ))}
    </div>
  );
}
