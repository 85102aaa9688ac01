// Text layout, a progress bar and interruption, for the commands that run in a terminal.

const PROGRESS_BAR_WIDTH = 24;

/** Replaces control characters, which a terminal would obey, by spaces. */
const removeControlCharacters = (text: string) => text.replaceAll(/\p{Cc}/gu, " ");

/** Joins `lines`, which may hold a user's text, for printing. */
export const formatLines = (lines: string[]) => lines.map(removeControlCharacters).join("\n");

/** Aligns `rows` as indented lines. */
export function formatRows(rows: string[][]): string[] {
  const widths = rows[0].map((_, index) => Math.max(...rows.map((row) => row[index].length)));
  const formatRow = (row: string[]) => row.map((cell, index) => cell.padEnd(widths[index])).join("  ");
  return rows.map((row) => `  ${removeControlCharacters(formatRow(row))}`.trimEnd());
}

/** Formats, for example, "1 row" or "1,200 rows". */
export const formatCount = (count: number, noun: string) =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** Replaces the last line of standard error, if that is a terminal. */
function replaceStatusLine(text: string): void {
  // A line that wraps could not be replaced.
  if (process.stderr.isTTY) process.stderr.write(`\r\x1b[K${text.slice(0, (process.stderr.columns || 80) - 1)}`);
}

/** Draws a bar that is filled to `fraction`, from 0 to 1, followed by `caption`. */
export function drawProgressBar(fraction: number, caption: string): void {
  const bar = "#".repeat(Math.round(fraction * PROGRESS_BAR_WIDTH)).padEnd(PROGRESS_BAR_WIDTH, "-");
  replaceStatusLine(`[${bar}] ${caption}`);
}

export const clearProgressBar = () => replaceStatusLine("");

/** Returns a signal that the first SIGINT or SIGTERM aborts. */
export function createInterruptSignal(): AbortSignal {
  const controller = new AbortController();
  for (const signalName of ["SIGINT", "SIGTERM"]) process.once(signalName, () => controller.abort());
  return controller.signal;
}
