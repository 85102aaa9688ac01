import { EditorView } from "@codemirror/view";

/** The editor's styles. It is in a shadow root, which the page's style sheets reach only through custom properties. */
export const CODE_THEME = EditorView.theme({
  "&": { height: "100%", color: "var(--text)" },
  "&.cm-focused": { outline: "none" },
  ".cm-scroller": { fontFamily: "var(--monospace)", lineHeight: "1.55" },
  ".cm-content": { caretColor: "var(--text)" },
  // Indents the continuation of a wrapped line.
  ".cm-line": { paddingLeft: "calc(4px + 2ch)", textIndent: "-2ch" },
  ".cm-placeholder": { color: "var(--text-secondary)", textIndent: "0" },
  ".cm-gutters": { border: "0", background: "var(--surface-inset)", color: "var(--text-secondary)" },
  ".cm-line:has(.cm-lintRange, .cm-lintPoint)": { background: "var(--warning-tint)" },
  ".cm-lintRange": { padding: "0", background: "none !important", textDecoration: "underline wavy var(--warning)" },
  ".cm-tooltip": {
    border: "1px solid var(--border)",
    borderRadius: "4px",
    background: "var(--surface)",
    boxShadow: "var(--shadow)",
  },
  ".cm-tooltip.cm-tooltip-autocomplete > ul": { maxWidth: "min(420px, 80vw)", fontFamily: "var(--monospace)" },
  ".cm-tooltip.cm-tooltip-autocomplete > ul > li[aria-selected]": {
    background: "var(--accent)",
    color: "var(--on-accent)",
  },
  ".cm-completionDetail": { margin: "0", fontStyle: "normal", opacity: "0.85" },
  ".cm-completionMatchedText": { fontWeight: "700", textDecoration: "none" },
});
