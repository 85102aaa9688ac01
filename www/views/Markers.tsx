// The labelled vertical lines of a plot. Lengths are in CSS pixels.

import type { Marker, Series } from "../client/index.ts";
import { CHAR_WIDTH_PX, LINE_HEIGHT_PX, type Scale } from "./axes.ts";

interface MarkersProps {
  markers: Marker[];
  xScale: Scale;
  yScale: Scale;
  /** Labels stay within this width. */
  svgWidth: number;
}

/** Markers labelled inside the plot: to the right of the line if that fits, at a height that avoids `series`. */
export function ValueMarkers({ markers, series, xScale, yScale, svgWidth }: MarkersProps & { series: Series[] }) {
  const [bottom, top] = yScale.pixelRange;
  return markers.map((marker, markerIndex) => {
    const lineX = xScale(marker.x);
    const words = marker.label.split(" ");
    const labelWidth = CHAR_WIDTH_PX * Math.max(...words.map((word) => word.length));
    const isOnLeft = svgWidth - lineX < 12 + labelWidth;
    const nearbyValues = series.flatMap(({ x, y }) =>
      y.filter((_, index) => Math.abs(xScale(x[index]) - lineX - (isOnLeft ? -20 : 20)) < 25),
    );
    const isClearOfData = (y: number) => nearbyValues.every((value) => Math.abs(yScale(value) - y) > 14);
    // A label that faces a close neighbour's leaves the lowest position to that one.
    const facesNeighbour =
      isOnLeft && markerIndex > 0 && Math.abs(lineX - xScale(markers[markerIndex - 1].x)) < 2 * labelWidth + 8;
    const candidateYs = [bottom - 16, (top + bottom) / 2, top + 12].slice(facesNeighbour ? 1 : 0);
    const labelY = candidateYs.find(isClearOfData) ?? candidateYs[0];
    return (
      <g key={markerIndex} class="marker" transform={`translate(${lineX} 0)`}>
        <line y1={top} y2={bottom} />
        {words.map((word, index) => (
          <text
            key={index}
            x={isOnLeft ? -4 : 4}
            y={labelY + LINE_HEIGHT_PX * index}
            text-anchor={isOnLeft ? "end" : "start"}
          >
            {word}
          </text>
        ))}
      </g>
    );
  });
}

/**
 * Markers of training stages, labelled above the plot, where no curve can reach. Each label is as near its line as
 * fits.
 */
export function StageMarkers({ markers, xScale, yScale, svgWidth }: MarkersProps) {
  const [bottom, top] = yScale.pixelRange;
  const labelWidths = markers.map(({ label }) => 1.1 * CHAR_WIDTH_PX * label.length + 8);
  const labelLefts = markers.map((marker) => xScale(marker.x) - 8);
  // Half of each overlap is removed by moving a label right, and the rest by moving its predecessors left.
  for (let index = 1; index < markers.length; index++) {
    const overlap = Math.max(0, labelLefts[index - 1] + labelWidths[index - 1] - labelLefts[index]);
    labelLefts[index] += overlap / 2;
  }
  for (let index = markers.length - 1; index >= 0; index--) {
    labelLefts[index] = Math.min(labelLefts[index], (labelLefts[index + 1] ?? svgWidth) - labelWidths[index]);
  }
  return markers.map((marker, index) => (
    <g key={index} class="marker">
      <line x1={xScale(marker.x)} x2={xScale(marker.x)} y1={top - 3} y2={bottom} />
      <text x={labelLefts[index] + labelWidths[index] / 2} y={top - 6} text-anchor="middle">
        {marker.label}
      </text>
    </g>
  ));
}
