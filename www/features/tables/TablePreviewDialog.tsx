import { createPortal } from "preact";
import { useEffect, useState } from "preact/hooks";
import { type Param, previewTable, type TablePreview } from "../../client/index.ts";
import { formatError } from "../../common/errors.ts";
import { formatInteger } from "../../common/format.ts";
import type { ParamValues } from "../../state/parameters.ts";
import { Dialog } from "../../ui/Dialog.tsx";
import "./table-preview.css";

/** The parameters that determine the columns' names. A change of one discards the selection of columns. */
const LAYOUT_PARAM_NAMES = ["separator", "header"];
const READING_PARAM_NAMES = [...LAYOUT_PARAM_NAMES, "missing", "skipLines"];
const DEFAULT_VIEWS = { viewA: "", viewB: "" };
/** Time for which typing must pause before the table is read again. */
const DEBOUNCE_MS = 250;

interface TablePreviewDialogProps {
  fileName: string;
  text: string;
  /** The experiment's parameters, and their current values. */
  params: Param[];
  values: ParamValues;
  /** If true, the table was rejected, and the selection of columns in `values` is that of another table. */
  isRejected: boolean;
  onApply(changes: ParamValues): void;
  onClose(): void;
}

/** Shows what is read from a table and what is left out, with controls that correct the reading. */
export function TablePreviewDialog(props: TablePreviewDialogProps) {
  const { fileName, text, params, values, isRejected, onApply, onClose } = props;
  const readingParams = params.filter(({ name }) => READING_PARAM_NAMES.includes(name));
  const [changes, setChanges] = useState<ParamValues>(
    isRejected
      ? { ...DEFAULT_VIEWS, ...Object.fromEntries(readingParams.map((param) => [param.name, param.default])) }
      : {},
  );
  const [result, setResult] = useState<{ changes: ParamValues; preview?: TablePreview; error?: string }>();
  const draftValues = { ...values, ...changes };

  useEffect(() => {
    const timer = setTimeout(
      () =>
        previewTable(text, draftValues).then(
          (preview) => setResult({ changes, preview, error: preview.error }),
          (error) => setResult({ changes, error: formatError(error) }),
        ),
      result ? DEBOUNCE_MS : 0,
    );
    return () => clearTimeout(timer);
  }, [text, changes]);

  const setValue = (name: string, value: string) =>
    setChanges({ ...changes, ...(LAYOUT_PARAM_NAMES.includes(name) && DEFAULT_VIEWS), [name]: value });
  const preview = result?.preview;
  const canApply = result?.changes === changes && !result.error && Object.keys(changes).length > 0;
  // Rendered outside the file input, whose styles would otherwise apply.
  return createPortal(
    <Dialog title={`Preview of ${fileName}`} onClose={onClose}>
      <div class="form-row table-preview-form">
        {readingParams.map((param) => (
          <ReadingField key={param.name} param={param} value={String(draftValues[param.name])} onChange={setValue} />
        ))}
        <button type="button" class="primary" disabled={!canApply} onClick={() => onApply(changes)}>
          Apply
        </button>
      </div>
      <p role="status" class={result?.error ? "failed" : ""}>
        {result ? (result.error ?? preview?.summary) : "Reading…"}
        {preview?.separator && ` Separator: ${preview.separator}.`}
        {preview?.headerLine && ` Header: line ${preview.headerLine}.`}
      </p>
      {preview && <PreviewTables preview={preview} />}
    </Dialog>,
    document.body,
  );
}

interface ReadingFieldProps {
  param: Param;
  value: string;
  onChange(name: string, value: string): void;
}

function ReadingField({ param, value, onChange }: ReadingFieldProps) {
  const attributes = {
    id: `preview-${param.name}`,
    value,
    title: param.help,
    onInput: ({ currentTarget }: { currentTarget: { value: string } }) => onChange(param.name, currentTarget.value),
  };
  return (
    <label for={attributes.id}>
      {param.label}
      {param.kind === "choice" ? (
        <select {...attributes}>
          {param.choices.map((choice, index) => (
            <option key={choice} value={choice}>
              {param.labels[index]}
            </option>
          ))}
        </select>
      ) : (
        <input {...attributes} type="text" autocomplete="off" />
      )}
    </label>
  );
}

function PreviewTables({ preview: { columns, leftOut, leftOutCount, firstLines } }: { preview: TablePreview }) {
  const shownCount = leftOut.length < leftOutCount ? `, of which ${leftOut.length} are listed` : "";
  return (
    <>
      <TextTable
        title="Columns"
        header={["Name", "View", "Remark", "First rows"]}
        rows={columns.map(({ name, view, remark, cells }) => [name, view || "unused", remark, cells.join(" · ")])}
      />
      <TextTable
        title={`Lines left out: ${formatInteger(leftOutCount)}${shownCount}`}
        header={["Line", "Reason", "Text"]}
        rows={leftOut.map(({ line, reason, text }) => [String(line), reason, text])}
      />
      <TextTable
        title="First lines of the file"
        header={["Line", "Text"]}
        rows={firstLines.map((text, index) => [String(index + 1), text])}
      />
    </>
  );
}

/** Renders nothing if there are no `rows`. The first cell of each row is unique. */
function TextTable({ title, header, rows }: { title: string; header: string[]; rows: string[][] }) {
  if (rows.length === 0) return null;
  return (
    <div class="table-preview">
      <h3>{title}</h3>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard can scroll only a focusable region. */}
      <section aria-label={title} tabIndex={0}>
        <table>
          <thead>
            <tr>
              {header.map((name) => (
                <th key={name} scope="col">
                  {name}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {rows.map((row) => (
              <tr key={row[0]}>
                {row.map((cell, index) => (
                  <td key={header[index]}>{cell}</td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </section>
    </div>
  );
}
