// The highlighting of formula text, in the editor and in read-only views. formula.css defines the colours.

/** A name, as the core's parser reads it. */
export const NAME_PATTERN = /[\p{Alphabetic}_][\p{Alphabetic}\d_]*/u;

/** Matches one token. The named group that took part is its kind. */
export const TOKEN_PATTERN = new RegExp(
  [
    /(?<comment>#.*)/.source,
    /(?<number>(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)/.source,
    /(?<variable>(?:[pt]_)?[ab](?![\p{Alphabetic}\d_]))/u.source,
    `(?<function>${NAME_PATTERN.source}(?=\\())`,
    `(?<name>${NAME_PATTERN.source})`,
  ].join("|"),
  "gu",
);

/** Returns the CSS colour of a match of `TOKEN_PATTERN`. */
export function getTokenColour({ groups = {} }: RegExpExecArray): string {
  return `var(--token-${Object.keys(groups).find((kind) => groups[kind])})`;
}
