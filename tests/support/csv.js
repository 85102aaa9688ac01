const FIELD_PATTERN = /(?:^|,)(?:"((?:[^"]|"")*)"|([^,]*))/g;

const parseLine = (line) =>
  Array.from(line.matchAll(FIELD_PATTERN), ([, quoted, plain]) => plain ?? quoted.replaceAll('""', '"'));

/** Parses `csv`, a string or a buffer with CRLF line endings, into one object per row, keyed by the header's names. */
export function parseCsv(csv) {
  const [header, ...rows] = String(csv).trimEnd().split("\r\n").map(parseLine);
  return rows.map((row) => Object.fromEntries(header.map((name, index) => [name, row[index]])));
}
