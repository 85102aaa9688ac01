import type { Matrix } from "../client/index.ts";
import { formatDecimal } from "../common/format.ts";
import "./matrix.css";

/** With more columns, the values are abbreviated and printed smaller. */
const MAX_FULL_SIZE_COLUMN_COUNT = 5;

/** Formats 0 as "·", 0.25 as ".25" and 1 as "1". */
const abbreviateValue = (value: number) =>
  formatDecimal(value)
    .replace(/^0\.00$/, "·")
    .replace(/\b0\./, ".")
    .replace(".00", "");

/** A small matrix as a table, with each cell shaded by its value. */
export function MatrixView({ matrix, title }: { matrix: Matrix; title: string }) {
  const { rows: rowAxis, columns: columnAxis, cells, full: fullScale } = matrix;
  const columnCount = columnAxis.categories.length;
  const isDense = columnCount > MAX_FULL_SIZE_COLUMN_COUNT;
  return (
    <div class={`matrix ${isDense ? "dense" : ""}`} style={{ "--column-count": columnCount }}>
      <span class="rows-label">{rowAxis.label}</span>
      <table aria-label={`${title}: ${rowAxis.label} by ${columnAxis.label}`}>
        <thead>
          <tr>
            <td />
            {columnAxis.categories.map((name) => (
              <th key={name} scope="col" title={name}>
                {name}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {cells.map((row, rowIndex) => (
            <tr key={rowIndex}>
              <th scope="row" title={rowAxis.categories[rowIndex]}>
                <span>{rowAxis.categories[rowIndex]}</span>
              </th>
              {row.map((value, columnIndex) => (
                <td
                  key={columnIndex}
                  title={formatDecimal(value, 3)}
                  class={value < 0 ? "negative" : value > 0.7 * fullScale ? "strong" : ""}
                  style={{ "--fraction": Math.min(1, Math.abs(value) / fullScale) }}
                >
                  {isDense ? abbreviateValue(value) : formatDecimal(value)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      <span class="columns-label">{columnAxis.label}</span>
    </div>
  );
}
