// The geometry of a network diagram, in CSS pixels. One module is shown in full: its input on the left, then its hidden
// layers, then its outputs. Its neighbours are collapsed to bars above and below it.

import type { NetworkView } from "../client/index.ts";
import { countGridRows, type Rect } from "./gridCanvas.ts";

/** A first-layer unit is drawn as its receptive field, and a later one as a circle that shows only its activation. */
type UnitShape = "field" | "dot" | "output";

/** The rectangle of one unit. */
export interface UnitBox extends Rect {
  layerIndex: number;
  unitIndex: number;
  shape: UnitShape;
  /** The y coordinate at which its outgoing connections leave the layer. */
  portY: number;
}

/** The rectangle of one layer, whose units fill a grid in row-major order. */
export interface LayerBox extends Rect {
  layerIndex: number;
  columnCount: number;
  unitBoxes: UnitBox[];
}

export interface NetworkLayout {
  /** The outline of the module that is shown. */
  frame: Rect;
  input: Rect;
  /** The first layer, the second if it is hidden, and the outputs. A one-layer network has a box for both ends. */
  layerBoxes: LayerBox[];
  neighbours: (Rect & { moduleIndex: number })[];
  /** The x coordinate of the centres of the output units. */
  outputX: number;
}

/** The units to arrange in one `LayerBox`. */
interface UnitGroup {
  layerIndex: number;
  unitCount: number;
  shape: UnitShape;
}

const NEIGHBOUR_HEIGHT = 24;
const NEIGHBOUR_GAP = 20;
const PADDING = 10;
const HEADING_HEIGHT = 26;
const OUTPUT_WIDTH = 40;
/** Fits the label under the input, such as "its moment". */
const MIN_INPUT_WIDTH = 50;
const MAX_FIELD_WIDTH = 170;
const MAX_DOT_WIDTH = 22;

export function computeNetworkLayout(network: NetworkView, width: number, height: number): NetworkLayout {
  const { layers, shown: shownIndex, modules: moduleCount } = network;
  const neighbourSpan = NEIGHBOUR_HEIGHT + NEIGHBOUR_GAP;
  const neighbours = [
    { moduleIndex: shownIndex - 1, x: 0, y: 0, width, height: NEIGHBOUR_HEIGHT },
    { moduleIndex: shownIndex + 1, x: 0, y: height - NEIGHBOUR_HEIGHT, width, height: NEIGHBOUR_HEIGHT },
  ].filter(({ moduleIndex }) => moduleIndex >= 0 && moduleIndex < moduleCount);
  const frame = {
    x: 0,
    y: shownIndex > 0 ? neighbourSpan : 0,
    width,
    height: height - neighbours.length * neighbourSpan,
  };
  const content = { y: frame.y + HEADING_HEIGHT, height: frame.height - HEADING_HEIGHT - PADDING };
  const centreVertically = (preferredHeight: number) => {
    const height = Math.min(content.height, preferredHeight);
    return { y: content.y + (content.height - height) / 2, height };
  };

  const inputWidth = Math.max(MIN_INPUT_WIDTH, 0.125 * width);
  const patch = network.input.planes[0]?.grid;
  const planeHeight = patch && countGridRows(patch) > 1 ? (inputWidth * countGridRows(patch)) / patch.width : 16;
  const input = { x: PADDING, width: inputWidth, ...centreVertically(planeHeight * network.input.planes.length) };

  const outputLeft = width - PADDING - OUTPUT_WIDTH;
  const hiddenLeft = input.x + inputWidth + 0.04 * width;
  const hiddenWidth = Math.max(1, outputLeft - 0.09 * width - hiddenLeft);
  const getUnitGroup = (layerIndex: number, shape: UnitShape) => ({
    layerIndex,
    unitCount: layers[layerIndex]?.units.length ?? 0,
    shape,
  });

  const receptiveField = layers[0]?.units[0]?.field;
  const fieldAspectRatio = receptiveField ? Math.min(2.6, receptiveField.width / countGridRows(receptiveField)) : 1;
  const hasSecondHiddenLayer = layers.length > 2;
  const fieldArea = { ...content, x: hiddenLeft, width: hasSecondHiddenLayer ? 0.7 * hiddenWidth : hiddenWidth };
  const layerBoxes = [packUnits(getUnitGroup(0, "field"), fieldArea, fieldAspectRatio, MAX_FIELD_WIDTH)];
  if (hasSecondHiddenLayer) {
    const dotArea = { ...content, x: hiddenLeft + 0.8 * hiddenWidth, width: 0.2 * hiddenWidth };
    layerBoxes.push(packUnits(getUnitGroup(1, "dot"), dotArea, 1, MAX_DOT_WIDTH));
  }
  const outputs = getUnitGroup(layers.length - 1, "output");
  const outputArea = { x: outputLeft, width: OUTPUT_WIDTH, ...centreVertically(outputs.unitCount * OUTPUT_WIDTH) };
  layerBoxes.push(arrangeInGrid(outputs, outputArea, 1));
  return { frame, input, layerBoxes, neighbours, outputX: outputLeft + OUTPUT_WIDTH / 2 };
}

/**
 * Centres `group` in `area`, with the column count that gives the largest units of about `aspectRatio` (width /
 * height).
 */
function packUnits(group: UnitGroup, area: Rect, aspectRatio: number, maxUnitWidth: number): LayerBox {
  const { unitCount } = group;
  const scoreColumnCount = (count: number) => {
    const unitWidth = Math.min(
      maxUnitWidth,
      area.width / count,
      (aspectRatio * area.height) / Math.ceil(unitCount / count),
    );
    // A full last row is preferred.
    return unitWidth * (unitCount % count === 0 ? 1.2 : 1);
  };
  let columnCount = 1;
  for (let candidate = 2; candidate <= unitCount; candidate++) {
    if (scoreColumnCount(candidate) > scoreColumnCount(columnCount)) columnCount = candidate;
  }
  const width = Math.min(area.width, columnCount * maxUnitWidth);
  const heightPerWidth = aspectRatio < 1 ? 1 / aspectRatio : Math.min(1, 1.35 / aspectRatio);
  const height = Math.min(area.height, Math.ceil(unitCount / columnCount) * heightPerWidth * (width / columnCount));
  const centredArea = { x: area.x + (area.width - width) / 2, y: area.y + (area.height - height) / 2, width, height };
  return arrangeInGrid(group, centredArea, columnCount);
}

function arrangeInGrid({ layerIndex, unitCount, shape }: UnitGroup, area: Rect, columnCount: number): LayerBox {
  const width = area.width / columnCount;
  const height = area.height / Math.ceil(unitCount / columnCount);
  const unitBoxes = Array.from({ length: unitCount }, (_, unitIndex) => {
    const column = unitIndex % columnCount;
    const y = area.y + Math.floor(unitIndex / columnCount) * height;
    const portY = y + (height * (column + 0.5)) / columnCount;
    return { layerIndex, unitIndex, shape, x: area.x + column * width, y, width, height, portY };
  });
  return { ...area, layerIndex, columnCount, unitBoxes };
}

/** Divides the box of a first-layer unit between its weights and the activation bar under them. */
export function splitFieldBox(box: UnitBox): { weights: Rect; activationBar: Rect } {
  const gap = Math.min(7, 0.1 * box.width);
  const barHeight = box.height > 20 ? 3 : 1.5;
  const weights = {
    x: box.x + gap / 2,
    y: box.y + gap / 2,
    width: box.width - gap,
    height: box.height - gap - barHeight - 1,
  };
  return { weights, activationBar: { ...weights, y: weights.y + weights.height + 1, height: barHeight } };
}
