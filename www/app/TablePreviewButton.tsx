import { useState } from "preact/hooks";
import type { InputSpec } from "../client/index.ts";
import { formatError } from "../common/errors.ts";
import type { ParamValues } from "../state/parameters.ts";
import { readInputFile } from "../storage/readInputFile.ts";
import type { SessionProps } from "./sessionProps.ts";

type DialogModule = typeof import("../features/tables/TablePreviewDialog.tsx");

interface TablePreviewButtonProps extends SessionProps {
  input: InputSpec;
  /** The file that the user chose last, if it was rejected. It is previewed in place of the loaded one. */
  rejectedFile?: File;
  loadFile(file: File, changes: ParamValues): void;
}

/** Opens the preview of the table in `input`. Renders nothing if there is no table. */
export function TablePreviewButton({ session, state, input, rejectedFile, loadFile }: TablePreviewButtonProps) {
  const [dialog, setDialog] = useState<DialogModule & { text: string }>();
  const loadedFile = state.files[input.name];
  const fileName = rejectedFile?.name ?? loadedFile?.fileName;
  if (fileName === undefined) return null;

  async function showDialog() {
    try {
      const text = String(rejectedFile ? (await readInputFile(rejectedFile, input))[input.name] : loadedFile.datum);
      setDialog({ ...(await import("../features/tables/TablePreviewDialog.tsx")), text });
    } catch (error) {
      session.reportError(`${fileName} cannot be previewed. ${formatError(error)}`);
    }
  }

  function applyChanges(changes: ParamValues) {
    setDialog(undefined);
    if (rejectedFile) loadFile(rejectedFile, changes);
    else session.settings.setValues(changes);
  }

  return (
    <>
      <button type="button" aria-label={`Preview ${fileName}`} onClick={showDialog}>
        Preview
      </button>
      {dialog && (
        <dialog.TablePreviewDialog
          fileName={fileName}
          text={dialog.text}
          params={state.experiment.params}
          values={state.values}
          isRejected={!!rejectedFile}
          onApply={applyChanges}
          onClose={() => setDialog(undefined)}
        />
      )}
    </>
  );
}
