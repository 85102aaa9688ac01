import { useState } from "preact/hooks";
import type { Matrix } from "../client/index.ts";
import { formatDecimal } from "../common/format.ts";
import { clamp } from "../common/math.ts";
import { useGridCanvas } from "./gridCanvas.ts";
import { useElementSize } from "./useElementSize.ts";
import "./heat-map.css";

const LISTED_ERROR_COUNT = 3;
/** With more classes, the diagonal has no labels. */
const MAX_LABELLED_CLASS_COUNT = 16;

/**
 * A confusion matrix with too many cells to print. It lists the largest off-diagonal cells, or the one under the
 * pointer.
 */
export function HeatMap({ matrix, title }: { matrix: Matrix; title: string }) {
  const { rows: rowAxis, columns: columnAxis, cells, full: fullScale } = matrix;
  const { ref, width, height } = useElementSize();
  const [hoveredIndex, setHoveredIndex] = useState<number>();
  const classCount = columnAxis.categories.length;
  const sideLength = Math.min(width, height);
  const squareStyle = { width: `${sideLength}px`, height: `${sideLength}px` };
  const values = cells.flat();
  const grid = { width: classCount, values: values.map((value) => value / fullScale) };
  const canvasRef = useGridCanvas(sideLength, sideLength, (drawGrid) =>
    drawGrid(grid, "signed", { x: 0, y: 0, width: sideLength, height: sideLength }),
  );

  const errorIndices = [...values.keys()]
    .filter((index) => values[index] > 0 && index % (classCount + 1) !== 0)
    .sort((a, b) => values[b] - values[a])
    .slice(0, LISTED_ERROR_COUNT);
  const hasPredictions = values.some(Boolean);
  const summary = !hasPredictions
    ? "No predictions yet"
    : errorIndices.length > 0
      ? "Most frequent errors"
      : "No errors";

  function describeCell(index: number) {
    const rowName = rowAxis.categories[Math.floor(index / classCount)];
    return `${rowName} → ${columnAxis.categories[index % classCount]}: ${formatDecimal(values[index])}`;
  }

  function handlePointerMove({ offsetX, offsetY }: PointerEvent) {
    const toClassIndex = (offset: number) => clamp(Math.floor((offset / sideLength) * classCount), 0, classCount - 1);
    setHoveredIndex(toClassIndex(offsetY) * classCount + toClassIndex(offsetX));
  }

  return (
    <div class="heat-map">
      <span class="rows-label">{rowAxis.label}</span>
      <div ref={ref}>
        <canvas
          ref={canvasRef}
          style={squareStyle}
          role="img"
          aria-label={`${title}: ${rowAxis.label} by ${columnAxis.label}, ${classCount} of each`}
          onPointerMove={handlePointerMove}
          onPointerLeave={() => setHoveredIndex(undefined)}
        />
        {classCount <= MAX_LABELLED_CLASS_COUNT && hasPredictions && (
          <div class="diagonal" style={squareStyle} aria-hidden="true">
            {rowAxis.categories.map((label, index) => (
              <span key={index} style={{ gridArea: `${index + 1} / ${index + 1}` }}>
                {label}
              </span>
            ))}
          </div>
        )}
      </div>
      <span class="columns-label" style={{ width: `${sideLength}px` }}>
        {columnAxis.label}
      </span>
      <ul>
        <li>
          <b>{hoveredIndex === undefined ? summary : "Selected cell"}</b>
        </li>
        {(hoveredIndex === undefined ? errorIndices : [hoveredIndex]).map((index) => (
          <li key={index}>{describeCell(index)}</li>
        ))}
      </ul>
    </div>
  );
}
