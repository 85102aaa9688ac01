// Writes CSV as RFC 4180 specifies.

/** `undefined` and NaN become empty fields. */
type Field = string | number | boolean | undefined;

/** Text that a spreadsheet would evaluate as a formula. A leading apostrophe prevents that. */
const FORMULA_PATTERN = /^(\s*[=+\-@]|[\t\r])/;

function formatField(field: Field): string {
  if (typeof field !== "string") return field === undefined || Number.isNaN(field) ? "" : String(field);
  const text = FORMULA_PATTERN.test(field) ? `'${field}` : field;
  return /[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

export const formatRowsAsCsv = (rows: Field[][]) => rows.map((row) => `${row.map(formatField).join(",")}\r\n`).join("");

/** Writes a header and one row per record. The columns are `leadingColumns`, then every other key of any record. */
export function formatRecordsAsCsv(records: Record<string, Field>[], leadingColumns: string[]): string {
  const columns = [...new Set([...leadingColumns, ...records.flatMap(Object.keys)])];
  return formatRowsAsCsv([columns, ...records.map((record) => columns.map((column) => record[column]))]);
}
