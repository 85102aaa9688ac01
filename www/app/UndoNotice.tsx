import type { SessionProps } from "./sessionProps.ts";
import "./undo-notice.css";

/** Names the latest change that replaced some of the user's work, and offers to undo it. */
export function UndoNotice({ session, state: { undoOffer } }: SessionProps) {
  return (
    <div aria-live="polite">
      {undoOffer && (
        <section class="undo-notice" aria-label="Last change">
          <p>{undoOffer.message}</p>
          <button type="button" aria-label="Undo the last change" onClick={() => session.undoChange()}>
            Undo
          </button>
          <button type="button" aria-label="Hide this notice" onClick={() => session.dismissUndoOffer()}>
            ×
          </button>
        </section>
      )}
    </div>
  );
}
