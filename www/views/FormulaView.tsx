import type { ComponentChildren } from "preact";
import type { FormulaView as FormulaViewData } from "../client/index.ts";
import { useParameterEditor } from "../ui/parameterEditor.ts";
import { getTokenColour, TOKEN_PATTERN } from "./formulaTokens.ts";
import { TypesetFormula } from "./TypesetFormula.tsx";

function highlightText(text: string): ComponentChildren[] {
  const parts: ComponentChildren[] = [];
  let endIndex = 0;
  for (const token of text.matchAll(TOKEN_PATTERN)) {
    parts.push(text.slice(endIndex, token.index), <span style={{ color: getTokenColour(token) }}>{token[0]}</span>);
    endIndex = token.index + token[0].length;
  }
  return [...parts, text.slice(endIndex)];
}

/** A read-only formula, as text and typeset, with a button that copies it to the formula editor. */
export function FormulaView({ formula: { text, texLines, editAction } }: { formula: FormulaViewData }) {
  const { openFormulaEditor } = useParameterEditor();
  return (
    <div class="formula-view">
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, and so must be reachable by keyboard. */}
      <pre tabIndex={0}>{highlightText(text.trimEnd())}</pre>
      <TypesetFormula texLines={texLines} />
      {editAction && (
        <div class="actions">
          <button
            type="button"
            onClick={() => openFormulaEditor?.(editAction.name, { text, values: editAction.values })}
          >
            Edit
          </button>
        </div>
      )}
    </div>
  );
}
