import { useEffect, useRef, useState } from "preact/hooks";
import type { ImageCollection, InputSpec } from "../client/index.ts";
import type { SkippedFile } from "../client/pictureFiles.ts";
import { formatError } from "../common/errors.ts";
import { formatInteger } from "../common/format.ts";
import { listDroppedEntries, listPickedFiles, type PictureSelection } from "../storage/pictureSelection.ts";
import { readPictures } from "../storage/readPictures.ts";
import type { SessionProps } from "./sessionProps.ts";
import "./pictures-input.css";

const PROGRESS_INTERVAL_MS = 100;
const MAX_LISTED_FILE_COUNT = 1000;

interface Progress {
  text: string;
  /** From 0 to 1. Absent while the amount of work is unknown. */
  fraction?: number;
}

/** Choosers and a drop target for a collection of pictures, with the progress of decoding and the skipped files. */
export function PicturesInput({ session, state, input }: SessionProps & { input: InputSpec }) {
  const [isDraggedOver, setIsDraggedOver] = useState(false);
  const [progress, setProgress] = useState<Progress>();
  const [skippedFiles, setSkippedFiles] = useState<SkippedFile[]>([]);
  const abortControllerRef = useRef<AbortController>(undefined);
  const loadedFile = state.files[input.name];
  const pictureCount = (loadedFile?.datum as ImageCollection | undefined)?.names.length ?? 0;

  function cancelLoading() {
    abortControllerRef.current?.abort();
    setProgress(undefined);
  }
  useEffect(() => cancelLoading, []);

  async function loadSelection(listSelection: (signal: AbortSignal) => PictureSelection | Promise<PictureSelection>) {
    cancelLoading();
    abortControllerRef.current = new AbortController();
    const { signal } = abortControllerRef.current;
    let name = "The selection";
    let nextUpdateTimeMs = 0;
    function reportProgress(finishedCount: number, totalCount: number) {
      if (performance.now() < nextUpdateTimeMs) return;
      nextUpdateTimeMs = performance.now() + PROGRESS_INTERVAL_MS;
      const text = `Reading ${formatInteger(finishedCount)} of ${formatInteger(totalCount)}`;
      setProgress({ text, fraction: finishedCount / totalCount });
    }
    setProgress({ text: "Listing the files" });
    try {
      const selection = await listSelection(signal);
      name = selection.name;
      const { collection, skippedFiles } = await readPictures(selection, signal, reportProgress);
      setProgress(undefined);
      setSkippedFiles(skippedFiles);
      await session.files.loadContents(name, async () => ({ [input.name]: collection }));
    } catch (error) {
      if (signal.aborted) return;
      cancelLoading();
      session.reportError(`${name} was not loaded. ${formatError(error)}`);
    }
  }

  function loadPickedFiles(fileList: FileList | null) {
    const files = Array.from(fileList ?? []);
    if (files.length > 0) loadSelection(() => listPickedFiles(files));
  }

  function handleDrag(event: DragEvent) {
    event.preventDefault();
    setIsDraggedOver(event.type === "dragover");
    if (event.type !== "drop" || !event.dataTransfer) return;
    // The entries are available only during the event. A file that is not on a disk has none.
    const entries = Array.from(event.dataTransfer.items).flatMap((item) => item.webkitGetAsEntry() ?? []);
    if (entries.some(({ isDirectory }) => isDirectory)) loadSelection((signal) => listDroppedEntries(entries, signal));
    else loadPickedFiles(event.dataTransfer.files);
  }

  function handleChange({ currentTarget }: { currentTarget: HTMLInputElement }) {
    loadPickedFiles(currentTarget.files);
    // Lets the same files be chosen again.
    currentTarget.value = "";
  }

  function removePictures() {
    setSkippedFiles([]);
    session.files.unloadFiles([input]);
  }

  return (
    <fieldset
      class={`file-input pictures-input ${isDraggedOver ? "drag-over" : ""}`}
      aria-label={input.label}
      title={input.help}
      onDragOver={handleDrag}
      onDragLeave={handleDrag}
      onDrop={handleDrag}
    >
      {progress ? (
        <>
          <p role="status" class="reading" style={{ "--fraction": progress.fraction ?? 0 }}>
            {progress.text}
          </p>
          <button type="button" onClick={cancelLoading}>
            Cancel
          </button>
        </>
      ) : (
        <>
          <p>
            <b>{loadedFile ? `${loadedFile.fileName} (${formatInteger(pictureCount)})` : input.label}</b>{" "}
            <span>
              {!loadedFile && "Drop or choose "}
              <label>
                {loadedFile ? "Other files" : "files"}
                <input type="file" multiple accept="image/*" aria-label="Choose files" onChange={handleChange} />
              </label>{" "}
              or {!loadedFile && "a "}
              <label>
                directory
                <input
                  type="file"
                  {...{ webkitdirectory: true }}
                  aria-label="Choose a directory"
                  onChange={handleChange}
                />
              </label>
            </span>
          </p>
          {loadedFile && (
            <button type="button" aria-label={`Remove ${loadedFile.fileName}`} onClick={removePictures}>
              Remove
            </button>
          )}
          {skippedFiles.length > 0 && <SkippedFileList files={skippedFiles} />}
        </>
      )}
    </fieldset>
  );
}

function SkippedFileList({ files }: { files: SkippedFile[] }) {
  return (
    <details>
      <summary>
        Skipped {formatInteger(files.length)} unreadable {files.length === 1 ? "file" : "files"}
      </summary>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the list scrolls */}
      <ul tabIndex={0}>
        {files.slice(0, MAX_LISTED_FILE_COUNT).map(({ path, reason }) => (
          <li key={path}>
            <b>{path}</b> {reason}
          </li>
        ))}
        {files.length > MAX_LISTED_FILE_COUNT && (
          <li>And {formatInteger(files.length - MAX_LISTED_FILE_COUNT)} more.</li>
        )}
      </ul>
    </details>
  );
}
