import { isInIframe } from "../common/browsingContext.ts";
import { type FileContents, showDownloadFallback } from "./downloadFallback.tsx";

/** Long enough for the browser to ask where to save the file. */
const OBJECT_URL_LIFETIME_MS = 60_000;

/** Saves a file on the user's device. Every download on the page goes through this function. */
export function downloadFile(fileName: string, contents: FileContents) {
  const href = URL.createObjectURL(contents instanceof Blob ? contents : new Blob([contents as BlobPart]));
  Object.assign(document.createElement("a"), { href, download: fileName }).click();
  // An iframe's sandbox may block the download, with no error.
  if (isInIframe) showDownloadFallback(fileName, contents);
  setTimeout(() => URL.revokeObjectURL(href), OBJECT_URL_LIFETIME_MS);
}

export function downloadPng(fileName: string, canvas: HTMLCanvasElement | null | undefined) {
  canvas?.toBlob((png) => png && downloadFile(fileName, png));
}
