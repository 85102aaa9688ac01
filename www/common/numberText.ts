// Numbers as people type them.

/** Digits in groups of three, as `formatInteger` writes them. */
export const GROUPED_NUMBER_PATTERN = /^[-−+]?[1-9]\d{0,2}([,\s]\d{3})+(\.\d*)?$/;

/**
 * Converts thousands separators, a decimal comma and a typographic minus sign to the syntax that the core parses.
 * Returns other text unchanged, so that the core's error message quotes it.
 */
export function normaliseNumberText(text: string): string {
  const trimmed = text.trim().replace("−", "-");
  const normalised = GROUPED_NUMBER_PATTERN.test(trimmed) ? trimmed.replace(/[,\s]/g, "") : trimmed.replace(",", ".");
  return Number.isNaN(Number(normalised)) ? text : normalised;
}
