// Files for upload, in the form that `setInputFiles` takes.

/** A fast configuration of the experiment that takes a file of two drawings. */
export const TWO_DRAWINGS_LINK = "#/pictionary?sequences=100&labelledFrames=20&classes=2";

export const createTextFile = (name, text) => ({ name, mimeType: "text/plain", buffer: Buffer.from(text) });

export function createDrawingsFile(name, [firstName, secondName] = ["wall", "stripes"]) {
  const text = `${firstName}\n${"##......\n".repeat(8)}\n${secondName}\n${"########\n........\n".repeat(4)}`;
  return createTextFile(name, text);
}

/** Returns CSV text with the columns p and q, and 99 rows. */
export function createTwoColumnCsv() {
  const rows = Array.from({ length: 99 }, (_, rowIndex) => [Math.sin(rowIndex), Math.cos(rowIndex)]);
  return ["p,q", ...rows].join("\n");
}
