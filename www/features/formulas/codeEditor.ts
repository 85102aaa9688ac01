import { acceptCompletion, autocompletion } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyField, historyKeymap, isolateHistory, redo, undo } from "@codemirror/commands";
import { setDiagnostics } from "@codemirror/lint";
import { EditorState } from "@codemirror/state";
import {
  Decoration,
  EditorView,
  keymap,
  lineNumbers,
  MatchDecorator,
  placeholder,
  ViewPlugin,
  type ViewUpdate,
} from "@codemirror/view";
import type { FormulaReference } from "../../client/index.ts";
import { getTokenColour, TOKEN_PATTERN } from "../../views/formulaTokens.ts";
import { CODE_THEME } from "./codeTheme.ts";
import { listCompletions } from "./completion.ts";

const MIN_UNDO_DEPTH = 500;
const SERIALISED_FIELDS = { history: historyField };

/** A range of the text, in UTF-16 code units. */
export interface TextSpan {
  start: number;
  end: number;
}

/** A message about a part of the text. */
export interface TextProblem extends TextSpan {
  message: string;
}

interface CodeEditorOptions {
  /** The text, or a result of `CodeEditor.serialiseState`. */
  content: string | object;
  label: string;
  reference: FormulaReference;
  onChange(): void;
  /** Called on Ctrl+Enter or Cmd+Enter. */
  onSubmit(): void;
}

const tokenDecorator = new MatchDecorator({
  regexp: new RegExp(TOKEN_PATTERN),
  decoration: (token) => Decoration.mark({ attributes: { style: `color: ${getTokenColour(token)}` } }),
});

const highlightingPlugin = ViewPlugin.define(
  (view) => ({
    decorations: tokenDecorator.createDeco(view),
    update(update: ViewUpdate) {
      this.decorations = tokenDecorator.updateDeco(update, this.decorations);
    },
  }),
  { decorations: (plugin) => plugin.decorations },
);

/** Types over a selection. Chromium's own handling adds inline styles, which the security policy refuses and reports. */
function replaceSelection({ inputType, data, isComposing }: InputEvent, view: EditorView): boolean {
  if (inputType !== "insertText" || !data || isComposing || view.state.selection.main.empty) return false;
  view.dispatch(view.state.replaceSelection(data), { userEvent: "input.type", scrollIntoView: true });
  return true;
}

/** A CodeMirror editor for formula text. */
export class CodeEditor {
  readonly #view: EditorView;

  constructor(host: HTMLElement, { content, label, reference, onChange, onSubmit }: CodeEditorOptions) {
    function submitText() {
      onSubmit();
      return true;
    }
    const extensions = [
      CODE_THEME,
      highlightingPlugin,
      lineNumbers(),
      placeholder("mean((a - b) ** 2)"),
      history({ minDepth: MIN_UNDO_DEPTH }),
      autocompletion({ override: [(context) => listCompletions(context, reference)], icons: false }),
      // With no completion to accept, Tab moves the focus.
      keymap.of([{ key: "Mod-Enter", run: submitText }, { key: "Tab", run: acceptCompletion }, ...historyKeymap]),
      keymap.of(defaultKeymap),
      EditorView.lineWrapping,
      EditorView.domEventHandlers({ beforeinput: replaceSelection }),
      EditorView.contentAttributes.of({ "aria-label": label, tabindex: "0" }),
      EditorView.updateListener.of(({ docChanged }) => docChanged && onChange()),
    ];
    const state =
      typeof content === "string"
        ? EditorState.create({ doc: content, extensions })
        : EditorState.fromJSON(content, { extensions }, SERIALISED_FIELDS);
    // In a shadow root CodeMirror adopts a style sheet. Elsewhere it adds a <style>, which the security policy blocks.
    this.#view = new EditorView({ state, parent: host.attachShadow({ mode: "open" }) });
  }

  get text(): string {
    return this.#view.state.doc.toString();
  }

  /** Returns the text, the selection and the undo history, as JSON data. */
  serialiseState(): object {
    return this.#view.state.toJSON(SERIALISED_FIELDS);
  }

  /** Replaces all the text, as one step of the undo history. */
  replaceText(text: string) {
    if (text === this.text) return;
    const changes = { from: 0, to: this.#view.state.doc.length, insert: text };
    this.#view.dispatch({ changes, annotations: isolateHistory.of("full") });
  }

  /** Replaces `span`. Replacements in quick succession are one step of the undo history. */
  replaceSpan({ start, end }: TextSpan, text: string) {
    this.#view.dispatch({ changes: { from: start, to: end, insert: text } });
  }

  /** Marks `problem`, and removes the previous mark. */
  markProblem(problem?: TextProblem) {
    const diagnostics = (problem ? [problem] : []).map(({ start, end, message }) => ({
      from: start,
      to: end,
      message,
      severity: "error" as const,
    }));
    this.#view.dispatch(setDiagnostics(this.#view.state, diagnostics));
  }

  /** Takes the focus, and moves the cursor to `position` if it is given. */
  focusText(position?: number) {
    if (position !== undefined) this.#view.dispatch({ selection: { anchor: position }, scrollIntoView: true });
    this.#view.focus();
  }

  undoChange() {
    undo(this.#view);
  }

  redoChange() {
    redo(this.#view);
  }

  dispose() {
    this.#view.destroy();
  }
}
