import { useEffect, useRef, useState } from "preact/hooks";
import "./copyable-text.css";

interface CopyableTextProps {
  /** What the text is, such as "Link". */
  label: string;
  text: string;
  rowCount?: number;
  shouldCopyOnMount?: boolean;
}

/** Read-only text with a button that copies it. If the clipboard is unavailable, the button selects it instead. */
export function CopyableText({ label, text, rowCount = 1, shouldCopyOnMount = false }: CopyableTextProps) {
  const textAreaRef = useRef<HTMLTextAreaElement>(null);
  const [lastAttempt, setLastAttempt] = useState<{ text: string; isCopied: boolean }>();

  async function copyText() {
    try {
      await navigator.clipboard.writeText(text);
      setLastAttempt({ text, isCopied: true });
    } catch {
      setLastAttempt({ text, isCopied: false });
      textAreaRef.current?.focus();
    }
  }

  useEffect(() => {
    if (shouldCopyOnMount) copyText();
  }, []);

  return (
    <div class="copyable-text">
      <b>{label}</b>
      <span aria-live="polite">
        {lastAttempt?.text === text &&
          (lastAttempt.isCopied ? `${label} copied` : "No clipboard here: copy the selected text")}
      </span>
      <textarea
        readOnly
        aria-label={`Copy this ${label.toLowerCase()}`}
        rows={rowCount}
        wrap={rowCount > 1 ? "soft" : "off"}
        value={text}
        ref={textAreaRef}
        onFocus={(event) => event.currentTarget.select()}
      />
      <button type="button" onClick={copyText}>
        Copy {label.toLowerCase()}
      </button>
    </div>
  );
}
