// Numbers and lists as display text.

/** Replaces a leading hyphen by a minus sign, or drops it from a negative zero. */
const fixMinusSign = (text: string) => text.replace("-", Number(text) === 0 ? "" : "−");

export const formatDecimal = (value: number, decimalCount = 2) => fixMinusSign(value.toFixed(decimalCount));

/** Formats `value` with thousands separators. */
export const formatInteger = (value: number) => value.toLocaleString("en");

const SUPERSCRIPT_DIGITS = "⁰¹²³⁴⁵⁶⁷⁸⁹";

/** Formats a `value` whose magnitude is below 1 as, for example, "1.23×10⁻⁷". */
function formatScientific(value: number): string {
  const [mantissa, exponent] = value.toExponential(2).split("e-");
  return `${fixMinusSign(mantissa)}×10⁻${exponent.replace(/\d/g, (digit) => SUPERSCRIPT_DIGITS[Number(digit)])}`;
}

/** Formats a value of unknown magnitude to three significant figures. Integers other than ±1 get no decimals. */
export function formatSignificant(value: number): string {
  const magnitude = Math.abs(value);
  const isInteger = magnitude !== 1 && Number.isInteger(magnitude);
  if (magnitude >= 100 || isInteger) return formatDecimal(value, 0);
  return magnitude < 1e-3 ? formatScientific(value) : fixMinusSign(value.toPrecision(3));
}

/** Joins the first `maxCount` of `items` and counts the rest, as in "a, b +3 more". */
export function truncateList(items: string[], maxCount: number): string {
  const suffix = items.length > maxCount ? ` +${items.length - maxCount} more` : "";
  return items.slice(0, maxCount).join(", ") + suffix;
}
