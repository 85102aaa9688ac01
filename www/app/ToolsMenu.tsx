import { useRef, useState } from "preact/hooks";
import { formatError } from "../common/errors.ts";
import { downloadHistory, downloadRun, openRunFile } from "../features/export/runFiles.ts";
import { describeMissingData } from "../state/missingData.ts";
import { isPinned, MAX_PIN_COUNT } from "../state/pins.ts";
import { type DisplayState, getCurrentSnapshot } from "../state/sessionState.ts";
import { Icon } from "../ui/Icon.tsx";
import { usePopover } from "../ui/usePopover.ts";
import { PinList, RecentRunList } from "./RunLists.tsx";
import type { SessionProps } from "./sessionProps.ts";
import "./tools-menu.css";

type ToolDialogs = typeof import("./toolDialogs.ts");

/** The menu for pinning, sweeping, exporting, saving and opening runs. */
export function ToolsMenu({ session, state }: SessionProps) {
  const { isOpen, containerRef, buttonRef, toggleOpen, closeAndRefocus } = usePopover();
  // The component is wrapped, since a state setter would call a bare function.
  const [dialog, setDialog] = useState<{ Component: ToolDialogs[keyof ToolDialogs] }>();
  const fileInputRef = useRef<HTMLInputElement>(null);
  const hasNoSnapshot = !getCurrentSnapshot(state);
  const pinDisabledReason = explainWhyNotPinnable(state);

  async function showDialog(name: keyof ToolDialogs) {
    try {
      setDialog({ Component: (await import("./toolDialogs.ts"))[name] });
    } catch (error) {
      session.reportError(`That tool could not be loaded. ${formatError(error)}`);
    }
  }

  /** Returns a click handler that closes the menu, then calls `action`. */
  const createHandler = (action: () => unknown) => () => {
    closeAndRefocus();
    action();
  };

  return (
    <div class="tools" ref={containerRef}>
      <button type="button" ref={buttonRef} aria-expanded={isOpen} onClick={toggleOpen}>
        <Icon name="sliders" />
        Tools
      </button>
      {isOpen && (
        <div class="tools-menu">
          <MenuItem
            label="Pin this run"
            help={pinDisabledReason ?? "Keep its curves under the next runs"}
            isDisabled={!!pinDisabledReason}
            onClick={createHandler(() => session.pinCurrentRun())}
          />
          <PinList session={session} state={state} onAction={closeAndRefocus} />
          <MenuItem
            label="Sweep…"
            help="Vary one parameter over several seeds"
            isDisabled={!!describeMissingData(state)}
            onClick={createHandler(() => showDialog("SweepDialog"))}
          />
          <hr />
          <MenuItem
            label="Export a chart…"
            help="As PNG, SVG or CSV"
            isDisabled={hasNoSnapshot}
            onClick={createHandler(() => showDialog("ChartDialog"))}
          />
          <MenuItem
            label="Export the history"
            help="Every metric by step, as CSV"
            isDisabled={hasNoSnapshot}
            onClick={createHandler(() => downloadHistory(session, state))}
          />
          <hr />
          <MenuItem
            label="Save this run"
            help="Its weights and settings, and your data"
            isDisabled={hasNoSnapshot}
            onClick={createHandler(() => downloadRun(session, state))}
          />
          <MenuItem
            label="Open a saved run…"
            help="It resumes where it stopped"
            onClick={createHandler(() => fileInputRef.current?.click())}
          />
          <RecentRunList session={session} state={state} onAction={closeAndRefocus} />
        </div>
      )}
      <input
        type="file"
        ref={fileInputRef}
        hidden
        onChange={({ currentTarget }) => {
          const file = currentTarget.files?.[0];
          if (file) openRunFile(session, file, state.backend);
          // Lets the same file be chosen again.
          currentTarget.value = "";
        }}
      />
      {dialog && <dialog.Component key={state.experiment.id} state={state} onClose={() => setDialog(undefined)} />}
    </div>
  );
}

/** Returns `undefined` if the current run can be pinned. */
function explainWhyNotPinnable(state: DisplayState): string | undefined {
  const snapshot = getCurrentSnapshot(state);
  if (state.pins.length === MAX_PIN_COUNT) return "Remove a pin to make room";
  if (!snapshot?.step) return "Train first, then keep its curves";
  if (state.rewoundEntry) return "Return to the latest step first";
  if (isPinned(state.pins, snapshot)) return "Pinned: now change something and train";
  return undefined;
}

interface MenuItemProps {
  label: string;
  help: string;
  isDisabled?: boolean;
  onClick(): void;
}

function MenuItem({ label, help, isDisabled = false, onClick }: MenuItemProps) {
  return (
    <button type="button" class="menu-item" aria-description={help} disabled={isDisabled} onClick={onClick}>
      {label}
      <small aria-hidden="true">{help}</small>
    </button>
  );
}
