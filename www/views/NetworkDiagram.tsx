import { useMemo, useState } from "preact/hooks";
import type { Layer, NetworkView } from "../client/index.ts";
import { formatDecimal } from "../common/format.ts";
import { getSignedColour, type Rect, useGridCanvas } from "./gridCanvas.ts";
import {
  computeNetworkLayout,
  type LayerBox,
  type NetworkLayout,
  splitFieldBox,
  type UnitBox,
} from "./networkLayout.ts";
import { TuningTooltip, UnitButtons } from "./TuningTooltip.tsx";
import { useElementSize } from "./useElementSize.ts";
import "./network.css";

/** Weights are quantised to this many levels of each sign, so that each level needs only one path. */
const WEIGHT_LEVEL_COUNT = 4;
/** Only the strongest connections are drawn, since more could not be told apart. */
const MAX_CONNECTION_COUNT = 120;

const buildRectPath = ({ x, y, width, height }: Rect) => `M${x} ${y}h${width}v${height}h${-width}z`;
const getCentreY = (rect: Rect) => rect.y + rect.height / 2;

/** One module's input, receptive fields and activations, and its coupling to its neighbours. */
export function NetworkDiagram({ network }: { network: NetworkView }) {
  const { ref, width, height } = useElementSize();
  const { layers, input, shown: shownIndex, modules: moduleCount } = network;
  const layerSizes = layers.map(({ units }) => units.length).join();
  const layout = useMemo(
    () => computeNetworkLayout(network, width, height),
    [width, height, layerSizes, shownIndex, moduleCount],
  );
  const [selectedUnit, setSelectedUnit] = useState<UnitBox>();
  const [firstBox] = layout.layerBoxes;

  const canvasRef = useGridCanvas(width, height, (drawGrid) => {
    const planeHeight = layout.input.height / input.planes.length;
    input.planes.forEach(({ grid }, index) => {
      drawGrid(grid, input.shading, {
        ...layout.input,
        y: layout.input.y + index * planeHeight,
        height: planeHeight - 1,
      });
    });
    for (const unitBox of firstBox.unitBoxes) {
      const unit = layers[0]?.units[unitBox.unitIndex];
      if (unit) drawGrid(unit.field, "signed", splitFieldBox(unitBox).weights);
    }
  });

  const layerLabels = layers.map(({ label }) => label).join(", then ");
  const description = `Module ${shownIndex + 1} of ${moduleCount}: ${layerLabels}. Neighbours are coupled by: ${network.coupling}.`;
  return (
    <div class="network" ref={ref}>
      {width > 0 && (
        <>
          <svg width={width} height={height} role="img" aria-label={description}>
            <ModuleFrame network={network} layout={layout} />
            <NeighbourModules network={network} layout={layout} />
            <DenseConnection source={layout.input} target={firstBox} />
            {layout.layerBoxes.map((box, index) => {
              const previousBox = layout.layerBoxes[index - 1];
              const layer = layers[box.layerIndex];
              const shape = box.unitBoxes[0]?.shape;
              return (
                layer && (
                  <g key={index}>
                    {shape === "dot" && <DenseConnection source={previousBox} target={box} />}
                    {shape === "output" && <WeightedConnections source={previousBox} target={box} layer={layer} />}
                    {shape === "field" ? (
                      <FieldUnits box={box} layer={layer} />
                    ) : (
                      <CircleUnits box={box} layer={layer} />
                    )}
                  </g>
                )
              );
            })}
          </svg>
          <canvas ref={canvasRef} />
          <UnitButtons layout={layout} layers={layers} onSelect={setSelectedUnit} />
          {selectedUnit && <TuningTooltip network={network} unitBox={selectedUnit} diagramSize={{ width, height }} />}
        </>
      )}
    </div>
  );
}

interface ModuleProps {
  network: NetworkView;
  layout: NetworkLayout;
}

/** The outline and labels of the module that is shown. */
function ModuleFrame({ network, layout: { frame, input, layerBoxes } }: ModuleProps) {
  const firstBox = layerBoxes[0];
  const lastHiddenBox = layerBoxes[layerBoxes.length - 2];
  const labelledLayers = network.layers.length > 1 ? network.layers.slice(0, -1) : network.layers;
  return (
    <>
      <rect class="frame" {...frame} rx={8} />
      <text class="name" x={input.x} y={frame.y + 17}>
        Module {network.shown + 1}
      </text>
      <text x={(firstBox.x + lastHiddenBox.x + lastHiddenBox.width) / 2} y={frame.y + 17} text-anchor="middle">
        {labelledLayers.map(({ label }) => label).join(" → ")}
      </text>
      <path class="patch" d={buildRectPath({ ...input, height: input.height - 1 })} />
      <text x={input.x + input.width / 2} y={input.y + input.height + 13} text-anchor="middle">
        its {network.sees}
      </text>
    </>
  );
}

/** The adjacent modules, collapsed, each with a double arrow between its output and the shown module's. */
function NeighbourModules({ network, layout: { frame, input, layerBoxes, neighbours, outputX } }: ModuleProps) {
  const outputBox = layerBoxes[layerBoxes.length - 1];
  return neighbours.map(({ moduleIndex, ...rect }) => {
    const centreY = getCentreY(rect);
    const isAbove = rect.y < frame.y;
    const arrowTop = isAbove ? centreY + 10 : outputBox.y + outputBox.height + 1;
    const arrowBottom = isAbove ? outputBox.y - 1 : centreY - 10;
    const labelY = isAbove ? (rect.y + rect.height + frame.y) / 2 : (frame.y + frame.height + rect.y) / 2;
    return (
      <g key={moduleIndex}>
        <rect class="frame neighbour" {...rect} rx={8} />
        <text x={input.x} y={centreY} dy="0.35em">
          <tspan class="name">Module {moduleIndex + 1}</tspan>
          <tspan dx={10}>
            another {network.sees}, {network.tied ? "shared weights" : "separate weights"}
          </tspan>
        </text>
        <circle class="output" cx={outputX} cy={centreY} r={7} />
        <path
          class="coupling"
          d={`M${outputX} ${arrowTop}V${arrowBottom}m-4 -5l4 5l4 -5M${outputX - 4} ${arrowTop + 5}l4 -5l4 5`}
        />
        <text class="coupling-label" x={outputX - 9} y={labelY} dy="0.35em" text-anchor="end">
          {network.coupling}
        </text>
      </g>
    );
  });
}

/** A band that stands for a fully connected layer with too many connections to draw. */
function DenseConnection({ source, target }: { source: Rect; target: Rect }) {
  const startX = source.x + source.width + 2;
  const endX = target.x - 1;
  const middleX = (startX + endX) / 2;
  const sourceBottom = source.y + source.height;
  const targetTop = target.y + 3;
  const targetBottom = target.y + target.height - 3;
  const upperEdge = `M${startX} ${source.y}C${middleX} ${source.y} ${middleX} ${targetTop} ${endX} ${targetTop}`;
  const lowerEdge = `C${middleX} ${targetBottom} ${middleX} ${sourceBottom} ${startX} ${sourceBottom}`;
  return <path class="dense-connection" d={`${upperEdge}V${targetBottom}${lowerEdge}z`} />;
}

/** The strongest connections into `layer`, whose box is `target`, coloured by their weights. */
function WeightedConnections({ source, target, layer }: { source: LayerBox; target: LayerBox; layer: Layer }) {
  const getWeight = (sourceIndex: number, targetIndex: number) => {
    // With no hidden layer, both boxes show the same units.
    if (source.layerIndex === target.layerIndex) return Number(sourceIndex === targetIndex);
    return layer.units[targetIndex]?.field.values[sourceIndex] ?? 0;
  };
  const connections = target.unitBoxes.flatMap((targetUnit) =>
    source.unitBoxes.map((sourceUnit) => ({
      startY: sourceUnit.portY,
      endY: getCentreY(targetUnit),
      weight: getWeight(sourceUnit.unitIndex, targetUnit.unitIndex),
    })),
  );
  connections.sort((a, b) => Math.abs(b.weight) - Math.abs(a.weight));

  const startX = source.x + source.width + 1;
  const endX = target.x + 3;
  const middleX = (startX + endX) / 2;
  const pathsByLevel = new Map<number, string>();
  // The strongest are drawn last, on top.
  for (const { startY, endY, weight } of connections.slice(0, MAX_CONNECTION_COUNT).reverse()) {
    const level = Math.round(WEIGHT_LEVEL_COUNT * weight) / WEIGHT_LEVEL_COUNT;
    const curve = `M${startX} ${startY}C${middleX} ${startY} ${middleX} ${endY} ${endX} ${endY}`;
    if (level) pathsByLevel.set(level, (pathsByLevel.get(level) ?? "") + curve);
  }
  return (
    <g class="connections">
      {[...pathsByLevel].map(([level, path]) => (
        <path key={level} d={path} stroke={getSignedColour(0.8 * level)} stroke-width={0.4 + 1.2 * Math.abs(level)} />
      ))}
    </g>
  );
}

/** Measures the layer's current activations and tuning curves together. `maxMagnitude` is at least 1. */
function measureActivations({ units }: Layer) {
  const activations = units.flatMap(({ activity: activation, tuning }) => [activation, ...tuning]);
  return {
    maxMagnitude: activations.reduce((max, activation) => Math.max(max, Math.abs(activation)), 1),
    hasNegative: activations.some((activation) => activation < 0),
  };
}

const getActivation = (layer: Layer, unitBox: UnitBox) => layer.units[unitBox.unitIndex]?.activity ?? 0;

/** The borders of the first layer's receptive fields, which the canvas fills, and a bar for each activation. */
function FieldUnits({ box: { unitBoxes }, layer }: { box: LayerBox; layer: Layer }) {
  const { maxMagnitude, hasNegative } = measureActivations(layer);
  const zeroFraction = hasNegative ? 0.5 : 0;
  const barPaths = unitBoxes.map((unitBox) => {
    const bar = splitFieldBox(unitBox).activationBar;
    const width = (1 - zeroFraction) * bar.width * (getActivation(layer, unitBox) / maxMagnitude);
    return buildRectPath({ ...bar, x: bar.x + zeroFraction * bar.width, width });
  });
  return (
    <>
      <path
        class="receptive-fields"
        d={unitBoxes.map((unitBox) => buildRectPath(splitFieldBox(unitBox).weights)).join("")}
      />
      <path class="activation-bars" d={barPaths.join("")} />
    </>
  );
}

/** Units as circles coloured by activation. Output units that are large enough also print it. */
function CircleUnits({ box: { unitBoxes }, layer }: { box: LayerBox; layer: Layer }) {
  const { maxMagnitude } = measureActivations(layer);
  return unitBoxes.map((unitBox) => {
    const radius = 0.45 * Math.min(unitBox.width, unitBox.height);
    const circle = { cx: unitBox.x + unitBox.width / 2, cy: getCentreY(unitBox), r: radius };
    const isOutput = unitBox.shape === "output";
    const activation = getActivation(layer, unitBox);
    const text = formatDecimal(activation, maxMagnitude < 10 ? 2 : 0);
    return (
      <g key={unitBox.unitIndex}>
        <circle class={unitBox.shape} {...circle} />
        <circle {...circle} fill={getSignedColour(activation / maxMagnitude)} fill-opacity={isOutput ? 0.45 : 1} />
        {isOutput && radius > 11 && (
          <text
            class="value"
            style={{ fontSize: `${Math.min(11, (2.65 * radius) / Math.max(4, text.length))}px` }}
            x={circle.cx}
            y={circle.cy}
            dy="0.35em"
          >
            {text}
          </text>
        )}
      </g>
    );
  });
}
