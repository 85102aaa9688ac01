// Selection of a unit in a network diagram, by pointer or keyboard, and the tooltip that shows its tuning curve.

import { useMemo } from "preact/hooks";
import type { Layer, NetworkView, Plot } from "../client/index.ts";
import { formatDecimal } from "../common/format.ts";
import { clamp } from "../common/math.ts";
import type { Rect } from "./gridCanvas.ts";
import type { NetworkLayout, UnitBox } from "./networkLayout.ts";
import { PlotView } from "./PlotView.tsx";

const TOOLTIP_SIZE_PX = { width: 240, height: 160 };
const TOOLTIP_GAP_PX = 6;

const toPositionStyle = ({ x, y, width, height }: Rect) => ({
  left: `${x}px`,
  top: `${y}px`,
  width: `${width}px`,
  height: `${height}px`,
});

function formatUnitName({ shape, layerIndex, unitIndex }: UnitBox, layers: Layer[]): string {
  if (shape === "output") return `Output ${unitIndex + 1}`;
  if (layers.length === 1) return `Weights of output ${unitIndex + 1}`;
  return layers.length > 2 ? `Layer ${layerIndex + 1}, unit ${unitIndex + 1}` : `Hidden unit ${unitIndex + 1}`;
}

interface UnitButtonsProps {
  layout: NetworkLayout;
  layers: Layer[];
  /** Called with `undefined` when the selection is cleared. */
  onSelect(unitBox?: UnitBox): void;
}

/** A transparent button over each unit. Tab stops once in each layer, and the arrow keys move within it. */
export function UnitButtons({ layout, layers, onSelect }: UnitButtonsProps) {
  function handleKeyDown(event: KeyboardEvent, unitIndex: number, columnCount: number) {
    if (event.key === "Escape") onSelect(undefined);
    const offset = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columnCount, ArrowDown: columnCount }[event.key];
    if (!offset) return;
    event.preventDefault();
    (event.currentTarget as HTMLElement).parentElement?.querySelectorAll("button")[unitIndex + offset]?.focus();
  }

  // The buttons depend only on the layout, so they are not rendered again for each snapshot.
  return useMemo(
    () =>
      layout.layerBoxes.map(({ unitBoxes, columnCount }, index) => (
        <div key={index} class="units">
          {unitBoxes.map((unitBox) => (
            <button
              key={unitBox.unitIndex}
              type="button"
              class={unitBox.shape === "field" ? "" : "round"}
              style={toPositionStyle(unitBox)}
              tabIndex={unitBox.unitIndex === 0 ? 0 : -1}
              aria-label={formatUnitName(unitBox, layers)}
              onPointerEnter={(event) => event.pointerType !== "touch" && onSelect(unitBox)}
              onPointerLeave={(event) => event.pointerType !== "touch" && onSelect(undefined)}
              onClick={(event) => event.currentTarget.focus()}
              onFocus={() => onSelect(unitBox)}
              onBlur={() => onSelect(undefined)}
              onKeyDown={(event) => handleKeyDown(event, unitBox.unitIndex, columnCount)}
            />
          ))}
        </div>
      )),
    [layout],
  );
}

interface TuningTooltipProps {
  network: NetworkView;
  unitBox: UnitBox;
  diagramSize: { width: number; height: number };
}

/** The unit's current activation and its tuning curve, above or below `unitBox`. */
export function TuningTooltip({ network, unitBox, diagramSize }: TuningTooltipProps) {
  const { layers, tuningAxis, tuningAt: tuningInputs } = network;
  const units = layers[unitBox.layerIndex]?.units ?? [];
  const unit = units[unitBox.unitIndex];
  if (!unit) return null;
  // The units of a layer share one y range, so that a nearly constant curve looks flat.
  const layerActivations = units.flatMap(({ tuning }) => tuning);
  const range: [number, number] = [Math.min(0, ...layerActivations), Math.max(0, ...layerActivations)];
  const style = tuningAxis.categories.length > 0 ? "bars" : "line";
  const plot: Plot = {
    x: tuningAxis,
    y: { label: "Mean activation", range, categories: [] },
    series: [{ label: "", stroke: style, tone: "accent", x: tuningInputs, y: unit.tuning }],
    markers: [],
    drag: undefined,
  };
  const { width, height } = TOOLTIP_SIZE_PX;
  const isInLowerHalf = unitBox.y + unitBox.height / 2 > diagramSize.height / 2;
  const x = clamp(unitBox.x + (unitBox.width - width) / 2, 0, diagramSize.width - width);
  const y = isInLowerHalf ? unitBox.y - height - TOOLTIP_GAP_PX : unitBox.y + unitBox.height + TOOLTIP_GAP_PX;
  return (
    <div class="tuning-tooltip" role="tooltip" style={toPositionStyle({ x, y, width, height })}>
      <p>
        <b>{formatUnitName(unitBox, layers)}</b> now {formatDecimal(unit.activity)}
      </p>
      <PlotView plot={plot} />
    </div>
  );
}
