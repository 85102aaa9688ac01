import type { RefObject } from "preact";
import { useState } from "preact/hooks";
import type { Timeline } from "../client/index.ts";
import { createEnterKeyHandler } from "../ui/keyboard.ts";
import { useParameterEditor } from "../ui/parameterEditor.ts";
import { FrameCanvas } from "./FrameCanvas.tsx";
import "./frame-names.css";

const MAX_NAME_LENGTH = 40;

interface FrameNameEditorProps {
  timeline: Timeline;
  frames: Uint8Array[];
  selectedIndex: number;
  inputRef: RefObject<HTMLInputElement | null>;
  onSelect(index: number): void;
}

/** Returns the entries of the JSON object `text`, or none if it is invalid. The run reports that. */
function parseEntries(text: string): [string, unknown][] {
  try {
    return Object.entries(JSON.parse(text));
  } catch {
    return [];
  }
}

/** A field for the name of the selected frame, and the list of named frames. */
export function FrameNameEditor({ timeline, frames, selectedIndex, inputRef, onSelect }: FrameNameEditorProps) {
  const { frameChecksums, namedFrames, namesParam } = timeline;
  const { values, setValue } = useParameterEditor();
  const [draftName, setDraftName] = useState("");

  /** Names the frame at `index`. An empty `name` removes its name. */
  function setFrameName(index: number, name: string) {
    const replacedKey = namedFrames.find((frame) => frame.index === index)?.key;
    const isInFilm = (key: string) => !key.includes("@") || frameChecksums.includes(Number(key.split("@")[1]));
    // The parameter is read, since `namedFrames` lag behind it.
    const entries = parseEntries(String(values[namesParam])).filter(([key]) => key !== replacedKey && isInFilm(key));
    if (name) entries.push([`${index + 1}@${frameChecksums[index]}`, name]);
    setValue(namesParam, entries.length > 0 ? JSON.stringify(Object.fromEntries(entries)) : "");
  }

  function submitName() {
    if (draftName.trim()) setFrameName(selectedIndex, draftName.trim());
    else inputRef.current?.focus();
    setDraftName("");
  }

  return (
    <div class="frame-names">
      <FrameCanvas frame={frames[selectedIndex]} label={`Frame ${selectedIndex + 1}, the selected one`} />
      <div>
        <input
          ref={inputRef}
          type="text"
          aria-label="Name of the selected frame"
          placeholder={`What is in frame ${selectedIndex + 1}?`}
          autocomplete="off"
          maxLength={MAX_NAME_LENGTH}
          value={draftName}
          onInput={({ currentTarget }) => setDraftName(currentTarget.value)}
          onKeyDown={createEnterKeyHandler(submitName)}
        />
        <button type="button" onClick={submitName}>
          Name it
        </button>
      </div>
      <ul aria-label="Named frames">
        {namedFrames.map(({ index, name }) => (
          <li key={index}>
            <button type="button" title={`Frame ${index + 1}`} onClick={() => onSelect(index)}>
              <FrameCanvas frame={frames[index]} label="" />
              <span>{name}</span>
            </button>
            <button type="button" aria-label={`Remove the name ${name}`} onClick={() => setFrameName(index, "")}>
              ×
            </button>
          </li>
        ))}
      </ul>
    </div>
  );
}
