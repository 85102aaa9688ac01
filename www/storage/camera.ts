// Opens the user's camera, and explains why that failed.

import { isInIframe } from "../common/browsingContext.ts";
import { formatError } from "../common/errors.ts";

const IFRAME_ADVICE = ' In a course page, the frame needs allow="camera"; or open this site in a tab of its own.';
const REFUSED_MESSAGE = `Access to the camera was refused. Allow it in the browser's settings for this site.${isInIframe ? IFRAME_ADVICE : ""}`;
const BUSY_MESSAGE = "The camera could not start. Close any other program that is using it.";

/** By the name of the `DOMException`. */
const ERROR_MESSAGES: Record<string, string | undefined> = {
  NotAllowedError: REFUSED_MESSAGE,
  SecurityError: REFUSED_MESSAGE,
  NotFoundError: "No camera was found. Connect one, or use a video file.",
  NotReadableError: BUSY_MESSAGE,
  AbortError: BUSY_MESSAGE,
};

/** Resolves with the camera's stream, whose tracks the caller must stop. Rejects with a message for the user. */
export async function openCamera(): Promise<MediaStream> {
  if (!isSecureContext)
    throw new Error("Browsers allow the camera only for a page that is served over HTTPS or from localhost.");
  try {
    return await navigator.mediaDevices.getUserMedia({ video: { width: 640, height: 480, facingMode: "user" } });
  } catch (cause) {
    const message = ERROR_MESSAGES[(cause as Error).name] ?? `The camera could not be opened. ${formatError(cause)}`;
    throw new Error(message, { cause });
  }
}
