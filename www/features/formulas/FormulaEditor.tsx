import { useEffect, useLayoutEffect, useMemo, useState } from "preact/hooks";
import { buildFormulaReference, type FormulaScope, inspectFormula } from "../../client/formulas.ts";
import type { FormulaReference, Param, Value } from "../../client/index.ts";
import { formatError } from "../../common/errors.ts";
import type { ParamValues } from "../../state/parameters.ts";
import type { Session } from "../../state/session.ts";
import { type DisplayState, getCurrentSnapshot } from "../../state/sessionState.ts";
import { ErrorList } from "../../ui/ErrorList.tsx";
import type { FormulaStart } from "../../ui/parameterEditor.ts";
import { TabList } from "../../ui/TabList.tsx";
import { TypesetFormula } from "../../views/TypesetFormula.tsx";
import { ConstantSliders } from "./ConstantSliders.tsx";
import { FormulaOptions, listOptionParams } from "./FormulaOptions.tsx";
import { LanguageReference } from "./LanguageReference.tsx";
import { locateDivergence, locateError } from "./problems.ts";
import { useDraft } from "./useDraft.ts";
import { useReport } from "./useReport.ts";
import "./formula-editor.css";

interface FormulaEditorProps {
  session: Session;
  state: DisplayState;
  param: Param;
  /** Replaces the text, and is applied at once. */
  start?: FormulaStart;
}

/** The editor of one formula parameter. Only text without an error is ever applied. */
export function FormulaEditor(props: FormulaEditorProps) {
  const { experiment, overrides } = props.state;
  const scope = useMemo(() => ({ experimentId: experiment.id, overrides, name: props.param.name }), [overrides]);
  const [reference, setReference] = useState<FormulaReference>();
  const [errors, setErrors] = useState<string[]>([]);
  useEffect(() => {
    buildFormulaReference(scope).then(setReference, (error) => setErrors([formatError(error)]));
  }, [scope]);
  if (reference) return <LoadedEditor {...props} scope={scope} reference={reference} />;
  return errors.length > 0 ? <ErrorList messages={errors} /> : <div class="view-placeholder" />;
}

function LoadedEditor(props: FormulaEditorProps & { scope: FormulaScope; reference: FormulaReference }) {
  const { session, state, param, start, scope, reference } = props;
  const appliedText = String(state.values[param.name]).replace(/\r\n?/g, "\n");
  const { hostRef, editorRef, text, draft, storeDraft } = useDraft({
    scope,
    label: param.label,
    appliedText,
    reference,
    onSubmit: applyAndTrain,
  });
  const { report, parsedReport, hasError } = useReport(scope, text);
  const [tabId, setTabId] = useState("typeset");
  const [replacementText, setReplacementText] = useState<string>();

  const isApplied = !!appliedText && text === appliedText;
  const runMessages = isApplied ? [...state.errors, getCurrentSnapshot(state)?.notice].join(" ") : "";
  const problem = useMemo(() => {
    if (!report || !text?.trim()) return undefined;
    return locateError(text, report) ?? locateDivergence(text, report, runMessages);
  }, [report, runMessages]);

  useLayoutEffect(() => editorRef.current?.markProblem(problem), [problem]);

  useLayoutEffect(() => {
    if (start) {
      startFrom(start);
      applyText();
    }
    editorRef.current?.focusText();
    hostRef.current?.closest(".formula-editor")?.scrollIntoView({ block: "nearest" });
  }, [start]);

  function startFrom({ text, values }: FormulaStart) {
    if (draft.editorJson && editorRef.current?.text !== text) setReplacementText(text);
    editorRef.current?.replaceText(text);
    storeDraft({ pendingValues: values });
  }

  /** Sets the parameter to the text. If the text has an error, returns that instead. */
  async function applyText() {
    const newText = editorRef.current?.text ?? "";
    const { pendingValues } = draft;
    const error = locateError(newText, await inspectFormula(scope, newText));
    if (error) return error;
    await session.settings.setValues({ ...pendingValues, [param.name]: newText });
    if (draft.pendingValues === pendingValues) storeDraft({ pendingValues: {} });
  }

  async function applyAndTrain() {
    const error = await applyText();
    if (error) editorRef.current?.focusText(error.start);
    else session.training.completeSchedule();
  }

  async function setConstant(name: string, value: Value) {
    // `report` may be a few events behind a slider that is being dragged.
    const currentText = editorRef.current?.text ?? "";
    const { constants } = await inspectFormula(scope, currentText);
    const span = constants.find((constant) => constant.name === name)?.span;
    if (!span || editorRef.current?.text !== currentText) return;
    editorRef.current.replaceSpan(span, String(value));
    await applyText();
  }

  function setOptions(changes: ParamValues) {
    storeDraft({ pendingValues: { ...draft.pendingValues, ...changes } });
    applyText();
  }

  const optionParams = listOptionParams(state.experiment.params, param.name);
  const tabs = [
    { id: "typeset", title: "Typeset" },
    { id: "reference", title: "Reference" },
    ...(optionParams.length > 0 ? [{ id: "options", title: "Network" }] : []),
  ];
  const starts = [...reference.templates, { label: "Nothing", text: "", values: {} }];
  function describeDraft() {
    const undoHint = text === replacementText ? " Undo restores your previous text." : "";
    if (!text?.trim()) return `Write a loss of the outputs a and b.${undoHint}`;
    return (isApplied ? "Applied." : "Not applied yet. Ctrl+Enter applies it.") + undoHint;
  }

  return (
    <div class="formula-editor-body">
      <div class="formula-source">
        <div class="formula-tools">
          <select
            aria-label="Start from"
            value=""
            onChange={({ currentTarget }) => {
              startFrom(starts[Number(currentTarget.value)]);
              currentTarget.value = "";
            }}
          >
            <option value="">Start from…</option>
            {starts.map(({ label }, index) => (
              <option key={label} value={index}>
                {label}
              </option>
            ))}
          </select>
          <button type="button" onClick={() => editorRef.current?.undoChange()}>
            Undo
          </button>
          <button type="button" onClick={() => editorRef.current?.redoChange()}>
            Redo
          </button>
        </div>
        <div class="code-editor" ref={hostRef} />
        <p class={problem ? "formula-status warning" : "formula-status"} role="status">
          {problem?.message ?? describeDraft()}
        </p>
        <div class="formula-tools">
          <button type="button" class="primary" aria-disabled={hasError} onClick={applyAndTrain}>
            Apply and train
          </button>
          {appliedText && !isApplied && (
            <button
              type="button"
              title="Shows the applied formula"
              onClick={() => startFrom({ text: appliedText, values: {} })}
            >
              Revert
            </button>
          )}
          {appliedText && (
            <button type="button" onClick={() => session.settings.setValues({ [param.name]: "" })}>
              Remove
            </button>
          )}
        </div>
        <ConstantSliders
          formulaParam={param}
          constants={parsedReport?.constants ?? []}
          isDisabled={report?.texLines.length === 0}
          onChange={setConstant}
        />
      </div>
      <div class={hasError ? "formula-aside has-error" : "formula-aside"}>
        <TabList label="About the formula" tabs={tabs} selectedId={tabId} onSelect={setTabId} />
        {tabId === "typeset" && <TypesetFormula texLines={parsedReport?.texLines ?? []} />}
        {tabId === "reference" && <LanguageReference reference={reference} />}
        {tabId === "options" && (
          <FormulaOptions params={optionParams} pendingValues={draft.pendingValues} onChange={setOptions} />
        )}
      </div>
    </div>
  );
}
