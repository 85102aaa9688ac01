import { useLayoutEffect, useReducer, useRef, useState } from "preact/hooks";
import type { FormulaScope } from "../../client/formulas.ts";
import type { FormulaReference } from "../../client/index.ts";
import type { ParamValues } from "../../state/parameters.ts";
import { readTabValue, writeTabValue } from "../../storage/tabStorage.ts";
import { CodeEditor } from "./codeEditor.ts";

/** What the tab stores of an editor, so that neither closing it nor reloading loses text. */
interface StoredDraft {
  /** From `CodeEditor.serialiseState`, as JSON text, since `readTabValue` does not preserve null. */
  editorJson?: string;
  /** The user has changed the text since it last equalled the parameter's value. */
  isDirty: boolean;
  /** The values of other parameters that are applied with the text. */
  pendingValues: ParamValues;
}

interface DraftOptions {
  scope: FormulaScope;
  label: string;
  /** The parameter's value, with "\n" for each line break. */
  appliedText: string;
  reference: FormulaReference;
  onSubmit(): void;
}

/**
 * Mounts an editor in `hostRef`, and stores its text and undo history. The text follows the parameter's value, unless
 * it has changes that have not been applied.
 */
export function useDraft(options: DraftOptions) {
  const { scope, label, appliedText, reference } = options;
  const storageName = `formula ${scope.experimentId} ${scope.name}`;
  const [draft] = useState(() => readTabValue<StoredDraft>(storageName) ?? { isDirty: false, pendingValues: {} });
  const [, forceRender] = useReducer<number, void>((renderCount) => renderCount + 1, 0);
  const hostRef = useRef<HTMLDivElement>(null);
  const editorRef = useRef<CodeEditor>(null);
  const optionsRef = useRef(options);
  optionsRef.current = options;

  function storeDraft(changes: Partial<StoredDraft>) {
    writeTabValue(storageName, Object.assign(draft, changes));
    forceRender();
  }

  useLayoutEffect(() => {
    const editor = new CodeEditor(hostRef.current as HTMLElement, {
      content: draft.editorJson ? JSON.parse(draft.editorJson) : appliedText || (reference.templates[0]?.text ?? ""),
      label,
      reference,
      onSubmit: () => optionsRef.current.onSubmit(),
      onChange() {
        const isDirty = editor.text !== optionsRef.current.appliedText;
        storeDraft({ editorJson: JSON.stringify(editor.serialiseState()), isDirty });
      },
    });
    editorRef.current = editor;
    if (!draft.editorJson && !appliedText) draft.pendingValues = reference.templates[0]?.values ?? {};
    forceRender();
    return () => editor.dispose();
  }, []);

  useLayoutEffect(() => {
    const editor = editorRef.current as CodeEditor;
    if (!appliedText || (draft.isDirty && editor.text !== appliedText)) return;
    if (editor.text !== appliedText) draft.pendingValues = {};
    editor.replaceText(appliedText);
    storeDraft({ editorJson: JSON.stringify(editor.serialiseState()), isDirty: false });
  }, [appliedText]);

  return { hostRef, editorRef, text: editorRef.current?.text, draft, storeDraft };
}
