// Markdown formatting for generated pages and benchmark reports.

/** Returns a Markdown table. Each of `rows` has one cell per entry of `header`. */
export function formatTable(header: string[], rows: string[][]): string {
  return [header, header.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}
