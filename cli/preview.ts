// `coherence-playground preview`: prints what `senses` reads from a table, and what it leaves out.
import { previewTable, type TablePreview } from "../www/client/index.ts";
import { readTextFile } from "./dataFiles.ts";
import { parseAssignments, parseFlags } from "./flags.ts";
import { formatRows } from "./terminal.ts";

function formatPreview(preview: TablePreview): string {
  const { separator, headerLine, summary, columns, leftOut, leftOutCount, firstLines } = preview;
  if (!separator) {
    const numberedLines = firstLines.map((text, index) => [String(index + 1), text]);
    return ["First lines:", ...formatRows([["Line", "Text"], ...numberedLines])].join("\n");
  }
  const columnRows = columns.map(({ name, view, remark, cells }) => [
    name,
    view || "unused",
    remark,
    cells.join(" | "),
  ]);
  const lines = [
    `separator=${separator} header=${headerLine ?? "none"}`,
    ...(summary ? [summary] : []),
    "",
    ...formatRows([["Column", "View", "Remark", "First rows"], ...columnRows]),
  ];
  if (leftOutCount > 0) {
    const leftOutRows = leftOut.map(({ line, reason, text }) => [String(line), reason, text]);
    lines.push("", `Lines left out: ${leftOutCount}`, ...formatRows([["Line", "Reason", "Text"], ...leftOutRows]));
    if (leftOut.length < leftOutCount) lines.push(`  and ${leftOutCount - leftOut.length} more`);
  }
  return lines.join("\n");
}

/** `args` are the arguments after `preview`. Throws on a usage error, and sets exit status 1 for a rejected table. */
export async function handlePreviewCommand(args: string[]): Promise<void> {
  const [path, ...assignments] = parseFlags({ args, allowPositionals: true }).positionals;
  if (!path) throw new Error("preview takes a file: coherence-playground preview FILE [NAME=VALUE]...");
  const values = parseAssignments(assignments);
  const preview = await previewTable(await readTextFile(path), values);
  console.log(formatPreview(preview));
  if (preview.error) {
    console.error(preview.error);
    process.exitCode = 1;
  }
}
