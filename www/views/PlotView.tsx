import type { Plot, Series } from "../client/index.ts";
import { clamp } from "../common/math.ts";
import {
  CHAR_WIDTH_PX,
  computeTicks,
  createScale,
  estimateMaxWidth,
  hasCrowdedNames,
  LINE_HEIGHT_PX,
  listCategoryTicks,
} from "./axes.ts";
import { getRoleColour } from "./colours.ts";
import { StageMarkers, ValueMarkers } from "./Markers.tsx";
import { describePlot } from "./plotDescription.ts";
import { buildLinePath, buildSeriesPath } from "./seriesPaths.ts";
import { useDragSlider } from "./useDragSlider.ts";
import { useElementSize } from "./useElementSize.ts";
import "./plot.css";

const MARGIN_PX = { top: 7, right: 12, bottom: 32, left: 44 };
const SECONDARY_AXIS_MARGIN_PX = 8;
/** A history plot below this height has its x label beside the ticks, which leaves one more line for the curves. */
const COMPACT_HEIGHT_PX = 125;

const usesSecondaryAxis = (series: Series) => series.stroke === "aside";
const getXValues = (series: Series) => series.x;
const getYValues = (series: Series) => series.y;

interface PlotViewProps {
  /** Its `kind` is "history" if the x axis is the training step. */
  plot: Plot & { kind?: string };
  /** The previous run's curves, drawn faintly behind the others. */
  previousCurves?: Series[];
  /** Shown while no series has more than one point. */
  placeholderText?: string;
  /** The plot is tall enough to rotate crowded x labels, so that it need not omit any. */
  canRotateLabels?: boolean;
}

/** A line, scatter or bar chart that fills its container. If `plot.drag` names a parameter, dragging sets it. */
export function PlotView({ plot, previousCurves = [], placeholderText, canRotateLabels = false }: PlotViewProps) {
  const { ref, width, height } = useElementSize();
  const allSeries = [...previousCurves, ...plot.series];
  const secondarySeries = plot.series.filter(usesSecondaryAxis);
  const primarySeries = allSeries.filter((series) => !secondarySeries.includes(series));
  const barSeries = plot.series.filter(({ stroke: style }) => style === "bars");

  const isHistory = plot.kind === "history";
  const hasRotatedLabels = canRotateLabels && hasCrowdedNames(plot.x, width - MARGIN_PX.left - MARGIN_PX.right);
  /** The width and height that the longest label takes at 45 degrees. */
  const rotatedLabelSize = hasRotatedLabels ? Math.SQRT1_2 * estimateMaxWidth(plot.x.categories) : 0;
  const isCompact = isHistory && height < COMPACT_HEIGHT_PX;
  const top = MARGIN_PX.top + (isHistory && plot.markers.length > 0 ? 0.7 * LINE_HEIGHT_PX : 0);
  const bottom = height - MARGIN_PX.bottom - rotatedLabelSize + (isCompact ? LINE_HEIGHT_PX + 3 : 0);
  const yLabelLines = wrapAxisLabel(plot.y.label, bottom - top + MARGIN_PX.top);
  // A label that is longer than its axis extends downwards, away from the panel's title.
  const yLabelCentre = clamp(
    0.6 * estimateMaxWidth(yLabelLines),
    (top + bottom) / 2,
    Math.max(height, top + bottom) / 2,
  );
  const yAxisWidth = MARGIN_PX.left + (yLabelLines.length - 1) * 0.8 * LINE_HEIGHT_PX;
  const left = Math.max(yAxisWidth, rotatedLabelSize);
  const right = width - MARGIN_PX.right - (secondarySeries.length > 0 ? SECONDARY_AXIS_MARGIN_PX : 0);

  const barBaseline = barSeries.length > 0 ? [0] : [];
  const xScale = createScale(plot.x, allSeries.map(getXValues), [left, right]);
  const yScale = createScale(plot.y, [...primarySeries.map(getYValues), barBaseline], [bottom, top]);
  const secondaryYScale = createScale(plot.y, secondarySeries.map(getYValues), [bottom, top]);

  const xTicks = hasRotatedLabels
    ? listCategoryTicks(plot.x, xScale)
    : computeTicks(plot.x, xScale, Math.max(2, (right - left) / 70));

  const slider = useDragSlider(plot.drag, ({ x }) => xScale.invert(x));
  const description = describePlot(plot);
  return (
    <div class="plot" ref={ref} {...slider?.pointerAttributes} {...slider?.getSliderAttributes(description)}>
      {width > 0 && (
        <svg width={width} height={height} role="img" aria-label={description}>
          {computeTicks(plot.y, yScale, Math.max(3, (bottom - top) / 40)).map(({ position, label }) => (
            <g key={label} class="tick" transform={`translate(0 ${Math.round(position) + 0.5})`}>
              <line class="grid" x1={left} x2={right} />
              <text x={left - 6} dy="0.32em" text-anchor="end">
                {label}
              </text>
            </g>
          ))}
          {secondarySeries.length > 0 &&
            computeTicks(plot.y, secondaryYScale, 2).map(({ position, label }) => (
              <text key={label} x={right + 4} y={position} dy="0.32em">
                {label}
              </text>
            ))}
          <line class="axis" x1={left} x2={right} y1={bottom + 0.5} y2={bottom + 0.5} />
          {xTicks.map(({ position, label, isStaggered }) => (
            <g key={label} class="tick" transform={`translate(${Math.round(position) + 0.5} ${bottom})`}>
              <line class="axis" y2={4} />
              <text
                y={isStaggered ? 15 + LINE_HEIGHT_PX : 15}
                text-anchor={hasRotatedLabels ? "end" : "middle"}
                transform={hasRotatedLabels ? "rotate(-45 0 8)" : undefined}
              >
                {label}
              </text>
            </g>
          ))}
          <text class="axis-label" x={isCompact ? left - 22 : (left + right) / 2} y={height - 3}>
            {plot.x.label}
          </text>
          {yLabelLines.map((line, index) => (
            <text
              key={index}
              class="axis-label"
              transform={`translate(${left - yAxisWidth + 9 + LINE_HEIGHT_PX * index} ${yLabelCentre}) rotate(-90)`}
            >
              {line}
            </text>
          ))}
          {previousCurves.map((series, index) => (
            <path key={index} class="previous-run" d={buildLinePath(series, xScale, yScale)} />
          ))}
          {plot.series.map((series, index) => (
            <path
              key={index}
              class={series.stroke}
              style={{ color: getRoleColour(series.tone) }}
              d={buildSeriesPath(series, barSeries, xScale, usesSecondaryAxis(series) ? secondaryYScale : yScale)}
            />
          ))}
          {isHistory ? (
            <StageMarkers markers={plot.markers} xScale={xScale} yScale={yScale} svgWidth={width} />
          ) : (
            <ValueMarkers
              markers={plot.markers}
              series={primarySeries}
              xScale={xScale}
              yScale={yScale}
              svgWidth={width}
            />
          )}
          {placeholderText && allSeries.every((series) => series.x.length <= 1) && (
            <text class="placeholder-text" x={(left + right) / 2} y={top + 16}>
              {placeholderText}
            </text>
          )}
        </svg>
      )}
    </div>
  );
}

/**
 * Breaks a `label` longer than its axis at the space nearest its middle. If two lines are too few, keeps only its unit.
 */
function wrapAxisLabel(label: string, axisLengthPx: number): string[] {
  const labelWidth = label.length * CHAR_WIDTH_PX;
  const spaceIndices = [...label.matchAll(/ /g)].map(({ index }) => index);
  if (labelWidth < axisLengthPx || spaceIndices.length === 0) return [label];
  const unit = /\((.+)\)$/.exec(label)?.[1];
  if (unit && labelWidth > 2.5 * axisLengthPx) return [unit];
  const [breakIndex] = spaceIndices.sort((a, b) => Math.abs(2 * a - label.length) - Math.abs(2 * b - label.length));
  return [label.slice(0, breakIndex), label.slice(breakIndex + 1)];
}
