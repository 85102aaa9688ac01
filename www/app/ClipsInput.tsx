import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { type Clip, FRAME_RATE, joinClips, MAX_FRAME_COUNT, splitClips } from "../client/clips.ts";
import type { ImageCollection, InputSpec } from "../client/index.ts";
import { sortPaths } from "../client/pictureFiles.ts";
import { formatDuration } from "../common/duration.ts";
import { formatError } from "../common/errors.ts";
import { addFile, type LoadedFiles, NO_FILES } from "../state/loadedFiles.ts";
import { FrameCanvas } from "../views/FrameCanvas.tsx";
import { RecordingDialog } from "./RecordingDialog.tsx";
import type { SessionProps } from "./sessionProps.ts";
import "./pictures-input.css";
import "./clips-input.css";

/** With this many frames a clip can be trained on alone, so deleting the others leaves a valid input. */
const MIN_CLIP_FRAME_COUNT = 2 * FRAME_RATE;
const MAX_FILE_COUNT = 100;

const countFrames = (clips: Clip[]) => clips.reduce((sum, { frames }) => sum + frames.length, 0);
const describeClips = (clips: Clip[]) => (clips.length === 1 ? clips[0].name : `${clips.length} clips`);

function listClips(files: LoadedFiles, { name }: InputSpec): Clip[] {
  return files[name] ? splitClips(files[name].datum as ImageCollection) : [];
}

function validateClipLength(frames: Uint8Array[]) {
  if (frames.length >= MIN_CLIP_FRAME_COUNT) return;
  const minSeconds = MIN_CLIP_FRAME_COUNT / FRAME_RATE;
  throw new Error(
    `It has ${frames.length} frames, and a clip needs ${MIN_CLIP_FRAME_COUNT}, or ${minSeconds} seconds.`,
  );
}

/** The user's clips, each of which can be deleted, with a camera button, and a chooser and drop target for files. */
export function ClipsInput({ session, state, input }: SessionProps & { input: InputSpec }) {
  const [isDraggedOver, setIsDraggedOver] = useState(false);
  const [isRecording, setIsRecording] = useState(false);
  const [progress, setProgress] = useState<{ name: string; percentage: number }>();
  const abortControllerRef = useRef<AbortController>(undefined);
  const clips = useMemo(() => listClips(state.files, input), [state.files]);
  /** The loaded clips may change while a file is decoded. */
  const clipsRef = useRef(clips);
  clipsRef.current = clips;
  const remainingFrameCount = MAX_FRAME_COUNT - countFrames(clips);
  useEffect(() => () => abortControllerRef.current?.abort(), []);

  /** Adds the clips that `readFrames` returns for `names`. One that fails is reported, and the others are kept. */
  async function addClips(
    names: string[],
    readFrames: (index: number, maxFrameCount: number, signal: AbortSignal) => Promise<Uint8Array[]>,
    errors: string[] = [],
  ) {
    abortControllerRef.current = new AbortController();
    const { signal } = abortControllerRef.current;
    const newClips: Clip[] = [];
    for (const [index, name] of names.entries()) {
      setProgress({ name, percentage: 0 });
      try {
        const frames = await readFrames(index, remainingFrameCount - countFrames(newClips), signal);
        validateClipLength(frames);
        newClips.push({ name, frames });
      } catch (error) {
        errors.push(`${name} was not added. ${formatError(error)}`);
      }
      if (signal.aborted) return setProgress(undefined);
    }
    const allClips = [...clipsRef.current, ...newClips];
    const readContents = async () => ({ [input.name]: joinClips(allClips) });
    // The earlier clips are still loaded, so there is nothing to undo.
    if (newClips.length > 0 && (await session.files.loadContents(describeClips(allClips), readContents))) {
      session.dismissUndoOffer();
    }
    setProgress(undefined);
    for (const message of errors) session.reportError(message);
  }

  function addFiles(fileList?: FileList | null) {
    const unsortedFiles = Array.from(fileList ?? []);
    if (progress) return session.reportError(`Wait until ${progress.name} has been read.`);
    if (unsortedFiles.length > MAX_FILE_COUNT) {
      return session.reportError(
        `There are ${unsortedFiles.length} files, and the limit is ${MAX_FILE_COUNT} at once.`,
      );
    }
    const names = sortPaths(unsortedFiles.map(({ name }) => name));
    const files = unsortedFiles.sort((a, b) => names.indexOf(a.name) - names.indexOf(b.name));
    addClips(names, async (index, maxFrameCount, signal) => {
      function onProgress(fraction: number) {
        const percentage = Math.floor(100 * fraction);
        setProgress((current) => (current?.percentage === percentage ? current : { name: names[index], percentage }));
      }
      const { decodeVideo } = await import("../storage/decodeVideo.ts");
      return decodeVideo(files[index], { maxFrameCount, signal, onProgress });
    });
  }

  function startRecording() {
    session.dismissErrors();
    if (remainingFrameCount >= MIN_CLIP_FRAME_COUNT) return setIsRecording(true);
    session.reportError(
      `The clips have reached the limit of ${MAX_FRAME_COUNT / FRAME_RATE / 60} minutes. Delete one.`,
    );
  }

  function addRecording(frames: Uint8Array[], errorMessage?: string) {
    setIsRecording(false);
    let number = clips.length + 1;
    while (clips.some(({ name }) => name === `Recording ${number}`)) number++;
    addClips(frames.length > 0 ? [`Recording ${number}`] : [], async () => frames, errorMessage ? [errorMessage] : []);
  }

  function deleteClip({ name }: Clip) {
    if (clips.length === 1) return session.files.unloadFiles([input]);
    // It reads the clips again, since an earlier deletion may be pending.
    function removeFrom(files: LoadedFiles) {
      const otherClips = listClips(files, input).filter((clip) => clip.name !== name);
      if (otherClips.length === 0) return NO_FILES;
      return addFile(NO_FILES, [input], describeClips(otherClips), { [input.name]: joinClips(otherClips) });
    }
    session.files.unloadFiles([input], { name, removeFrom });
  }

  function handleDrag(event: DragEvent) {
    event.preventDefault();
    setIsDraggedOver(event.type === "dragover");
    if (event.type === "drop") addFiles(event.dataTransfer?.files);
  }

  return (
    <>
      <fieldset
        class={`file-input pictures-input clips-input ${isDraggedOver ? "drag-over" : ""}`}
        aria-label={input.label}
        onDragOver={handleDrag}
        onDragLeave={handleDrag}
        onDrop={handleDrag}
      >
        {progress ? (
          <>
            <p role="status" class="reading" style={{ "--fraction": progress.percentage / 100 }}>
              <b>Reading {progress.name}</b>
            </p>
            <button type="button" onClick={() => abortControllerRef.current?.abort()}>
              Cancel
            </button>
          </>
        ) : (
          <>
            <p title={input.help}>
              <b>{input.label}</b>{" "}
              <span>
                Drop or choose{" "}
                <label>
                  files
                  <input
                    type="file"
                    multiple
                    accept="video/*,.mkv"
                    aria-label="Choose video files"
                    onChange={({ currentTarget }) => {
                      addFiles(currentTarget.files);
                      // Lets the same files be chosen again.
                      currentTarget.value = "";
                    }}
                  />
                </label>
              </span>
            </p>
            <button type="button" class="record" onClick={startRecording}>
              Record
            </button>
          </>
        )}
        {clips.length > 0 && (
          <ul aria-label="Clips">
            {clips.map((clip, index) => (
              <li key={index}>
                <FrameCanvas frame={clip.frames[clip.frames.length >> 1]} label="" />
                <b title={clip.name}>{clip.name}</b> <span>{formatDuration(clip.frames.length / FRAME_RATE)}</span>
                <button type="button" aria-label={`Delete ${clip.name}`} onClick={() => deleteClip(clip)}>
                  Delete
                </button>
              </li>
            ))}
          </ul>
        )}
      </fieldset>
      {isRecording && <RecordingDialog maxFrameCount={remainingFrameCount} onEnd={addRecording} />}
    </>
  );
}
