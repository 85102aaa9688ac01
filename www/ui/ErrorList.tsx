import type { Param } from "../client/index.ts";
import { replaceKeysWithLabels } from "../state/parameterText.ts";

interface ErrorListProps {
  messages: string[];
  /** The parameters that the messages may name by their keys. */
  params?: Param[];
  onDismiss?(): void;
}

/** An alert that lists `messages`, with a button if `onDismiss` is given. Renders nothing if there are no messages. */
export function ErrorList({ messages, params = [], onDismiss }: ErrorListProps) {
  if (messages.length === 0) return null;
  return (
    <div class="error-list" role="alert">
      <div>
        {messages.map((message) => (
          <p key={message}>{replaceKeysWithLabels(message, params)}</p>
        ))}
      </div>
      {onDismiss && (
        <button type="button" onClick={onDismiss}>
          Dismiss
        </button>
      )}
    </div>
  );
}
