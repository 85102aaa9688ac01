import { useState } from "preact/hooks";
import type { InputSpec } from "../client/index.ts";
import { isControlVisible } from "../common/pageOptions.ts";
import { describeMissingData } from "../state/missingData.ts";
import type { ParamValues } from "../state/parameters.ts";
import { createLazyView } from "../views/lazyView.tsx";
import type { SessionProps } from "./sessionProps.ts";
import { TablePreviewButton } from "./TablePreviewButton.tsx";
import "./file-inputs.css";

const ClipsInput = createLazyView(async () => (await import("./ClipsInput.tsx")).ClipsInput);
const PicturesInput = createLazyView(async () => (await import("./PicturesInput.tsx")).PicturesInput);

/**
 * A file chooser and drop target for each of the experiment's inputs, and a request for any data that is missing. Files
 * are read locally and never uploaded.
 */
export function FileInputs({ session, state }: SessionProps) {
  const { experiment } = state;
  const request = describeMissingData(state);
  const inputs = request ? experiment.slots : experiment.slots.filter(isControlVisible);
  return (
    <>
      {inputs.map((input) => {
        const Input = input.kind === "pictures" ? PicturesInput : input.kind === "clips" ? ClipsInput : FileInput;
        return <Input key={input.name} input={input} session={session} state={state} />;
      })}
      {request && (
        <div class="warning missing-data">
          <p role="status">{request}</p>
          <button type="button" onClick={() => session.files.unloadFiles(experiment.slots)}>
            Use the built-in data
          </button>
        </div>
      )}
    </>
  );
}

function FileInput({ input, session, state }: SessionProps & { input: InputSpec }) {
  const [isDraggedOver, setIsDraggedOver] = useState(false);
  const [rejectedFile, setRejectedFile] = useState<File>();
  const fileName = state.files[input.name]?.fileName;

  async function loadFile(file?: File, changes?: ParamValues) {
    if (file) setRejectedFile((await session.files.loadFile(input, file, changes)) ? undefined : file);
  }

  function handleDrag(event: DragEvent) {
    event.preventDefault();
    setIsDraggedOver(event.type === "dragover");
    if (event.type === "drop") loadFile(event.dataTransfer?.files[0]);
  }

  return (
    <div class={`file-input ${isDraggedOver ? "drag-over" : ""}`}>
      <label title={input.help} onDragOver={handleDrag} onDragLeave={handleDrag} onDrop={handleDrag}>
        <b>{input.label}</b> <span>{fileName ?? "choose or drop a file"}</span>
        <input
          type="file"
          accept={input.kind === "text" ? undefined : "image/*,.mpo,.jps,.pns"}
          aria-description={input.help}
          onChange={({ currentTarget }) => {
            loadFile(currentTarget.files?.[0]);
            // Lets the same file be chosen again.
            currentTarget.value = "";
          }}
        />
      </label>
      {input.name === "table" && (
        <TablePreviewButton
          {...{ session, state, input, loadFile }}
          // A rejected file can be previewed for as long as its error is shown.
          rejectedFile={state.errors.length > 0 ? rejectedFile : undefined}
        />
      )}
      {fileName && (
        <button type="button" aria-label={`Remove ${fileName}`} onClick={() => session.files.unloadFiles([input])}>
          Remove
        </button>
      )}
    </div>
  );
}
