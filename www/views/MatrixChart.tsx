import type { Matrix } from "../client/index.ts";
import { formatDecimal } from "../common/format.ts";
import { clamp } from "../common/math.ts";
import { useElementSize } from "./useElementSize.ts";

const AXIS_LABEL_SIZE_PX = 22;
const CHAR_WIDTH_PX = 6;
const MIN_CELL_SIZE_PX = 9;
const MAX_CELL_SIZE_PX = 56;
/** A smaller cell does not print its value. */
const MIN_LABELLED_CELL_SIZE_PX = 30;

const estimateMaxWidth = (labels: string[]) => CHAR_WIDTH_PX * Math.max(...labels.map(({ length }) => length));

/** A matrix as SVG, which unlike the table of `MatrixView` can be exported as an image. */
export function MatrixChart({ matrix }: { matrix: Matrix }) {
  const { rows: rowAxis, columns: columnAxis, cells, full: fullScale } = matrix;
  const { ref, width } = useElementSize();
  const columnCount = columnAxis.categories.length;
  const columnLabelWidth = estimateMaxWidth(columnAxis.categories);
  const left = AXIS_LABEL_SIZE_PX + estimateMaxWidth(rowAxis.categories);
  const cellSize = clamp(Math.floor((width - left) / columnCount), MIN_CELL_SIZE_PX, MAX_CELL_SIZE_PX);
  const hasRotatedLabels = columnLabelWidth >= cellSize;
  const top = AXIS_LABEL_SIZE_PX + (hasRotatedLabels ? columnLabelWidth : 2 * CHAR_WIDTH_PX);
  const right = left + cellSize * columnCount;
  const bottom = top + cellSize * rowAxis.categories.length;
  const getCellCentre = (start: number, index: number) => start + cellSize * (index + 0.5);
  return (
    <div class="matrix-chart" ref={ref}>
      <svg
        width={right}
        height={bottom}
        role="img"
        aria-label={`${rowAxis.label} against ${columnAxis.label}.`}
        font-size={Math.min(11, cellSize)}
      >
        <text class="axis-label" x={(left + right) / 2} y={10}>
          {columnAxis.label}
        </text>
        <text class="axis-label" transform={`translate(10 ${(top + bottom) / 2}) rotate(-90)`}>
          {rowAxis.label}
        </text>
        {columnAxis.categories.map((name, columnIndex) => (
          <text
            key={columnIndex}
            dy={hasRotatedLabels ? "0.32em" : 0}
            text-anchor={hasRotatedLabels ? "start" : "middle"}
            transform={`translate(${getCellCentre(left, columnIndex)} ${top - 4}) rotate(${hasRotatedLabels ? -90 : 0})`}
          >
            {name}
          </text>
        ))}
        {cells.map((row, rowIndex) => (
          <g key={rowIndex} transform={`translate(0 ${getCellCentre(top, rowIndex)})`}>
            <text x={left - 4} dy="0.32em" text-anchor="end">
              {rowAxis.categories[rowIndex]}
            </text>
            {row.map((value, columnIndex) => (
              <g key={columnIndex} transform={`translate(${getCellCentre(left, columnIndex)} 0)`}>
                <rect
                  x={-cellSize / 2}
                  y={-cellSize / 2}
                  width={cellSize - 1}
                  height={cellSize - 1}
                  fill-opacity={clamp(value / fullScale, 0.04, 1)}
                />
                {cellSize >= MIN_LABELLED_CELL_SIZE_PX && (
                  <text class={value > 0.7 * fullScale ? "strong" : "weak"} dy="0.32em" text-anchor="middle">
                    {formatDecimal(value)}
                  </text>
                )}
              </g>
            ))}
          </g>
        ))}
      </svg>
    </div>
  );
}
