import { render } from "preact";
import { CopyableText } from "./CopyableText.tsx";
import { Dialog } from "./Dialog.tsx";
import "./download-fallback.css";

export type FileContents = Blob | Uint8Array | string;

/** Opens a dialog that offers a file without a download: as text, as an image, or else as a link to a new tab. */
export function showDownloadFallback(fileName: string, contents: FileContents) {
  const isCsvBytes = contents instanceof Uint8Array && fileName.endsWith(".csv");
  const decoded = isCsvBytes ? new TextDecoder().decode(contents) : contents;
  const imageUrl = contents instanceof Blob && contents.type.startsWith("image/") && URL.createObjectURL(contents);
  const container = document.body.appendChild(document.createElement("div"));
  const removeDialog = () => {
    render(null, container);
    container.remove();
    if (imageUrl) URL.revokeObjectURL(imageUrl);
  };
  render(
    <Dialog title={fileName} onClose={removeDialog}>
      <div class="download-fallback">
        <p>This frame may not allow downloads. If the file has not arrived:</p>
        {typeof decoded === "string" ? (
          <CopyableText label="Text" text={decoded} rowCount={10} />
        ) : imageUrl ? (
          <>
            <p>Copy or save the image from its menu, with a right click or a long press.</p>
            <img src={imageUrl} alt={fileName} />
          </>
        ) : (
          <>
            <p>
              Open this link in a new tab. Training there, with any file that you loaded here, repeats the run, which
              you can then save.
            </p>
            <CopyableText label="Link" text={location.href} />
          </>
        )}
      </div>
    </Dialog>,
    container,
  );
}
