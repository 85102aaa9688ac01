// Draws an embedding, and animates it from each scene to the next.

import type { EmbeddingView } from "../client/index.ts";
import { clamp } from "../common/math.ts";
import { resolveColour } from "./canvasColours.ts";
import { drawAxes, drawHaloText, type Theme } from "./embeddingAxes.ts";
import { type Camera, projectPoint, projectPoints, type Size } from "./embeddingCamera.ts";
import { type Colouring, convertToRgb } from "./embeddingColours.ts";
import {
  getPoint,
  type Layout,
  locateLabel,
  type Point,
  sampleIndices,
  selectSeparatedPoints,
} from "./embeddingLayout.ts";
import { PointRaster, resizeCanvas } from "./pointRaster.ts";
import { Smoother } from "./smoother.ts";
import { ThumbnailAtlas } from "./thumbnailAtlas.ts";

/** Lengths are in CSS pixels. */
const MIN_THUMBNAIL_SIZE = 15;
const MAX_THUMBNAIL_SIZE = 56;
const MIN_DOT_SIZE = 1.5;
const MAX_DOT_SIZE = 7;
/** The size of a dot that stands for a thumbnail without room. */
const HIDDEN_THUMBNAIL_SIZE = 2.5;
const MARKER_RADIUS = 6;
const LABEL_HEIGHT = 13;
const MAX_LABEL_WIDTH = 130;
/** The least distance between thumbnails, as a fraction of their size. Ink has a margin of its own. */
const INK_SPACING = 0.64;
const PICTURE_SPACING = 0.8;
const DIMMED_OPACITY = 0.18;
/** A longer path would hide the points, so only its trail is drawn. */
const MAX_PATH_POINT_COUNT = 3000;
const TRAIL_POINT_COUNT = 40;
const MIN_TIME_CONSTANT_MS = 130;
const MAX_TIME_CONSTANT_MS = 350;
const CAMERA_TIME_CONSTANT_MS = 45;
/** During training, frames are `costFactor` times as far apart as one takes to draw, but at most `maxMs`. */
const TRAINING_FRAME_INTERVAL = { costFactor: 6, maxMs: 65 };
const CAMERA_KEYS = ["centreX", "centreY", "zoom", "xScale", "yScale", "yaw", "pitch"] as const;
/** The values of each label: x, y and z of its group's centre, its height above that, and its opacity. */
const LABEL_VALUE_COUNT = 5;

export interface Scene extends Size {
  embedding: EmbeddingView;
  layout: Layout;
  colouring: Colouring;
  camera: Camera;
  showsThumbnails: boolean;
  showsPath: boolean;
  /** The point that is shown with its neighbours and its trail, in place of the query. */
  markedIndex?: number;
  /** The other points are dimmed, since the user is inspecting the marked one. */
  isInspecting: boolean;
  /** If set, the other levels of `colouring` are dimmed. */
  highlightedLevel?: number;
  /** The size of the top right corner that the zoom buttons cover. */
  coveredCorner: Size;
}

interface LabelBox {
  level: number;
  centre: Point;
  halfWidth: number;
  opacity: number;
}

/** Returns the nearest other points of the point at `index`. */
export function getNeighbours({ neighbours, pointNumbers }: EmbeddingView, index: number): number[] {
  const count = neighbours.length / pointNumbers.length;
  return [...neighbours.subarray(index * count, (index + 1) * count)];
}

/** Returns true if the rectangle around `[x, y]` overlaps one of `boxes`. */
const overlapsLabel = (boxes: LabelBox[], [x, y]: Point, halfWidth: number, halfHeight: number) =>
  boxes.some(
    (box) =>
      Math.abs(box.centre[0] - x) < box.halfWidth + halfWidth &&
      Math.abs(box.centre[1] - y) < LABEL_HEIGHT / 2 + halfHeight,
  );

/** Thumbnails grow with the zoom, but more slowly, so that zooming in makes room for more of them. */
function computeThumbnailSize({ width, height, colouring }: Scene, zoom: number): number {
  const size = Math.min(width, height) / clamp(1.2 * Math.sqrt(colouring.levels.length), 7, 26);
  return clamp(size * zoom ** 0.35, MIN_THUMBNAIL_SIZE, MAX_THUMBNAIL_SIZE);
}

function computeDotSize({ width, height, colouring, showsThumbnails }: Scene, zoom: number): number {
  if (showsThumbnails) return HIDDEN_THUMBNAIL_SIZE;
  return clamp(0.4 * Math.min(width, height) * Math.sqrt(zoom / colouring.levels.length), MIN_DOT_SIZE, MAX_DOT_SIZE);
}

/** Returns what depends only on the scene's data and colours, and is too slow to compute for each frame. */
function prepareAssets({ embedding: { thumbnails, query }, layout, colouring }: Scene) {
  const [surface, text, secondaryText, divider, border, accent, fontFamily] = [
    "surface",
    "text",
    "text-secondary",
    "divider",
    "border",
    "accent",
    "sans",
  ].map((name) => resolveColour(`var(--${name})`));
  const theme: Theme = { surface, text, secondaryText, divider, border, accent, fontFamily };
  const colours = colouring.colours.map(resolveColour);
  const sample = sampleIndices(colouring.levels.length);
  return {
    theme,
    colours,
    rgbColours: convertToRgb(colours),
    atlas: thumbnails && new ThumbnailAtlas(thumbnails, (index) => colours[colouring.levels[index]]),
    queryAtlas: query?.thumbnail && new ThumbnailAtlas(query.thumbnail, () => text),
    labels: colouring.names.flatMap((_, level) => {
      const members = sample.filter((point) => colouring.levels[point] === level);
      const { centre, height, isSeparate } = locateLabel(layout.positions, members, sample);
      return [...centre, height, Number(isSeparate)];
    }),
  };
}

export class EmbeddingRenderer {
  /** `[point, 3]`: x and y on the canvas in the latest frame, and the nearness. The last point is the query. */
  canvasPoints: Float32Array<ArrayBuffer> = new Float32Array();
  readonly #context: CanvasRenderingContext2D;
  readonly #isAnimated: boolean;
  readonly #raster = new PointRaster();
  /** `[point, 3]`. */
  readonly #positions = new Smoother(MIN_TIME_CONSTANT_MS);
  /** Per point: 1 for a thumbnail, and 0 for a dot. Empty without thumbnails. */
  readonly #opacities = new Smoother(MIN_TIME_CONSTANT_MS);
  /** `[level, LABEL_VALUE_COUNT]`. */
  readonly #labels = new Smoother(MIN_TIME_CONSTANT_MS);
  /** The values of `CAMERA_KEYS`. */
  readonly #camera = new Smoother(CAMERA_TIME_CONSTANT_MS);
  #scene!: Scene;
  #assets!: ReturnType<typeof prepareAssets>;
  #frameRequest?: number;
  #updateTimeMs = 0;
  /** Whether training has moved the points, and the user has not since moved the camera or inspected one. */
  #isTrainingUpdate = false;
  #frameDurationMs = 0;

  constructor(context: CanvasRenderingContext2D, isAnimated: boolean) {
    this.#context = context;
    this.#isAnimated = isAnimated;
  }

  /** Starts to move towards `scene`, or shows it at once if `isAnimated` is false or the user prefers reduced motion. */
  showScene(scene: Scene) {
    const { embedding, layout, colouring, camera } = scene;
    const previous: Scene | undefined = this.#scene;
    const isImmediate = !this.#isAnimated || matchMedia("(prefers-reduced-motion: reduce)").matches;
    this.#scene = scene;
    if (scene.isInspecting || CAMERA_KEYS.some((key) => camera[key] !== previous?.camera[key]))
      this.#isTrainingUpdate = false;
    if (layout !== previous?.layout || colouring !== previous.colouring) {
      this.#assets = prepareAssets(scene);
      this.#matchSpeedToUpdates(embedding !== previous?.embedding);
      this.#positions.setTargets(layout.positions, isImmediate);
      this.#labels.setTargets(
        this.#assets.labels,
        isImmediate || colouring.names.join() !== previous?.colouring.names.join(),
      );
    }
    this.#opacities.setTargets(this.#selectThumbnails(), isImmediate);
    this.#camera.setTargets(
      CAMERA_KEYS.map((key) => camera[key]),
      isImmediate,
    );
    if (this.#frameRequest === undefined) this.#animateFrom(performance.now(), 0);
  }

  stopAnimation() {
    cancelAnimationFrame(this.#frameRequest ?? 0);
    this.#frameRequest = undefined;
  }

  /** Slows the points while snapshots that move them are rare, so that they are still moving when the next arrives. */
  #matchSpeedToUpdates(isNewSnapshot: boolean) {
    const { positions } = this.#scene.layout;
    const oldPositions = this.#positions.targets;
    const isMoved = (point: number) => positions[3 * point] !== oldPositions[3 * point];
    this.#isTrainingUpdate = isNewSnapshot && sampleIndices(positions.length / 3 - 1).some(isMoved);
    const intervalMs = this.#isTrainingUpdate ? performance.now() - this.#updateTimeMs : 0;
    this.#updateTimeMs += intervalMs;
    for (const smoother of [this.#positions, this.#labels]) {
      smoother.timeConstantMs = clamp(intervalMs / 3, MIN_TIME_CONSTANT_MS, MAX_TIME_CONSTANT_MS);
    }
  }

  /** Returns 1 for each point of the scene that is to be a thumbnail, and 0 for each dot. */
  #selectThumbnails(): number[] {
    const { embedding, layout, camera, showsThumbnails } = this.#scene;
    if (!showsThumbnails) return [];
    const minDistance =
      (embedding.thumbnails?.isInk ? INK_SPACING : PICTURE_SPACING) * computeThumbnailSize(this.#scene, camera.zoom);
    const labelBoxes = this.#placeLabels(new Float32Array(this.#labels.targets), camera);
    const canvasPoints = projectPoints(layout.positions, camera, this.#scene);
    return selectSeparatedPoints(
      Array.from(embedding.pointNumbers, (_, index) => getPoint(canvasPoints, index)),
      minDistance,
      (point) => overlapsLabel(labelBoxes, point, minDistance / 2, minDistance / 2),
    );
  }

  #animateFrom(timeMs: number, elapsedMs: number) {
    const smoothers = [this.#positions, this.#opacities, this.#labels, this.#camera];
    const isMoving = smoothers.map((smoother) => smoother.advance(elapsedMs)).includes(true);
    const startTimeMs = performance.now();
    this.#drawFrame();
    // The timer fires after the browser has rasterised the canvas.
    setTimeout(() => (this.#frameDurationMs = performance.now() - startTimeMs));
    this.#frameRequest = isMoving ? this.#requestFrameAfter(timeMs) : undefined;
  }

  /** Skips frames where drawing is slow, as without a GPU, since it would take a core from training. */
  #requestFrameAfter(previousTimeMs: number): number {
    return requestAnimationFrame((timeMs) => {
      const { costFactor, maxMs } = TRAINING_FRAME_INTERVAL;
      const minIntervalMs = this.#isTrainingUpdate ? Math.min(costFactor * this.#frameDurationMs, maxMs) : 0;
      const elapsedMs = Math.max(0, timeMs - previousTimeMs);
      if (elapsedMs < minIntervalMs) this.#frameRequest = this.#requestFrameAfter(previousTimeMs);
      else this.#animateFrom(timeMs, elapsedMs);
    });
  }

  #drawFrame() {
    const [context, scene, positions] = [this.#context, this.#scene, this.#positions.values];
    const camera = { ...scene.camera };
    for (const [index, key] of CAMERA_KEYS.entries()) camera[key] = this.#camera.values[index];
    if (this.canvasPoints.length !== positions.length) this.canvasPoints = new Float32Array(positions.length);
    projectPoints(positions, camera, scene, this.canvasPoints);

    const pixelRatio = resizeCanvas(context.canvas, scene.width, scene.height);
    context.setTransform(pixelRatio, 0, 0, pixelRatio, 0, 0);
    const size = computeThumbnailSize(scene, camera.zoom);
    this.#drawDots(pixelRatio, computeDotSize(scene, camera.zoom));
    if (scene.showsPath) this.#drawPath();
    this.#drawThumbnails(size);
    drawAxes(context, scene.layout, camera, scene, this.#assets.theme);
    if (scene.showsPath) this.#drawTrail();
    this.#drawNeighbourhood(size);
    this.#drawLabels(camera);
  }

  /** Returns the opacity of the point at `index`. Distant points fade. */
  #computeOpacity(index: number): number {
    const { colouring, highlightedLevel, isInspecting, layout, showsThumbnails } = this.#scene;
    if (highlightedLevel !== undefined && colouring.levels[index] !== highlightedLevel) return DIMMED_OPACITY;
    const opacity = layout.is3d ? clamp(0.8 + 0.45 * this.canvasPoints[3 * index + 2], 0.3, 1) : 1;
    return isInspecting && showsThumbnails ? 3 * DIMMED_OPACITY * opacity : opacity;
  }

  /** Replaces the canvas's content by the points that are not thumbnails. */
  #drawDots(pixelRatio: number, size: number) {
    const [raster, points, thumbnailOpacities] = [this.#raster, this.canvasPoints, this.#opacities.values];
    const { colouring, highlightedLevel, showsThumbnails } = this.#scene;
    const { levels, colours } = colouring;
    const { rgbColours } = this.#assets;
    raster.beginFrame(this.#context.canvas, Math.round(pixelRatio * size), "disc");
    for (let index = 0; index < levels.length; index++) {
      const level = levels[index];
      const isBehind = highlightedLevel === undefined ? level === colours.length - 1 : level !== highlightedLevel;
      // A hash orders the points of a plane, so that late rows do not hide the early ones.
      const depth = (isBehind ? 4 : 0) - points[3 * index + 2] + 1e-13 * Math.imul(index, 0x9e3779b1);
      const opacity =
        this.#computeOpacity(index) * (showsThumbnails ? 0.25 * clamp(1 - thumbnailOpacities[index], 0, 1) : 1);
      raster.drawPoint(
        pixelRatio * points[3 * index],
        pixelRatio * points[3 * index + 1],
        depth,
        rgbColours[level],
        opacity,
      );
    }
    this.#context.putImageData(raster.image, 0, 0);
  }

  #drawThumbnails(size: number) {
    const context = this.#context;
    const { embedding, colouring, width, height } = this.#scene;
    const { atlas, colours } = this.#assets;
    context.lineWidth = 1.5;
    for (const [index, opacity] of this.#opacities.values.entries()) {
      const [left, top] = getPoint(this.canvasPoints, index).map((coordinate) => coordinate - size / 2);
      if (opacity < 0.01 || left < -size || top < -size || left > width || top > height) continue;
      context.globalAlpha = Math.min(1, opacity * this.#computeOpacity(index));
      atlas?.drawThumbnail(context, index, left, top, size);
      if (embedding.thumbnails?.isInk) continue;
      context.strokeStyle = colours[colouring.levels[index]];
      context.strokeRect(left, top, size, size);
    }
  }

  /** Joins consecutive points, behind the dots. */
  #drawPath() {
    const context = this.#context;
    const { pathStarts, pointNumbers } = this.#scene.embedding;
    if (pointNumbers.length > MAX_PATH_POINT_COUNT) return;
    const starts = new Set(pathStarts);
    context.beginPath();
    for (const index of pointNumbers.keys()) {
      context[starts.has(index) ? "moveTo" : "lineTo"](...getPoint(this.canvasPoints, index));
    }
    Object.assign(context, { globalAlpha: 0.35, lineWidth: 1, strokeStyle: this.#assets.theme.secondaryText });
    context.globalCompositeOperation = "destination-over";
    context.stroke();
    context.globalCompositeOperation = "source-over";
  }

  /** Emphasises the part of the path that leads to the marked point or the query. */
  #drawTrail() {
    const context = this.#context;
    const { embedding, markedIndex } = this.#scene;
    const end = markedIndex ?? embedding.query?.point ?? 0;
    const start = Math.max(end - TRAIL_POINT_COUNT, embedding.pathStarts.findLast((index) => index <= end) ?? 0);
    Object.assign(context, { lineWidth: 2, strokeStyle: this.#assets.theme.text });
    for (let index = start; index < end; index++) {
      context.globalAlpha = 1 - (end - index - 1) / TRAIL_POINT_COUNT;
      context.beginPath();
      context.moveTo(...getPoint(this.canvasPoints, index));
      context.lineTo(...getPoint(this.canvasPoints, index + 1));
      context.stroke();
    }
  }

  /** Returns where to draw the names of the levels, clear of the zoom buttons, except any that would cover an earlier one. */
  #placeLabels(labels: Float32Array, camera: Camera) {
    const { colouring, width, showsThumbnails, coveredCorner } = this.#scene;
    const pointSize = (showsThumbnails ? computeThumbnailSize : computeDotSize)(this.#scene, camera.zoom);
    const boxes: LabelBox[] = [];
    this.#context.font = `600 11px ${this.#assets.theme.fontFamily}`;
    for (const [level, name] of colouring.names.entries()) {
      const [x, y, z, height, opacity] = labels.subarray(LABEL_VALUE_COUNT * level);
      const [anchorX, centreY] = projectPoint([x, y, z], camera, this.#scene);
      const anchorY = centreY - height * camera.zoom * camera.yScale;
      if (opacity < 0.01 || anchorX < 0 || anchorX > width || anchorY < 0) continue;
      const halfWidth = Math.min(this.#context.measureText(name).width, MAX_LABEL_WIDTH) / 2 + 2;
      const centreX = clamp(anchorX, halfWidth, width - halfWidth);
      const minTop = centreX + halfWidth > width - coveredCorner.width ? coveredCorner.height : 0;
      const centre: Point = [
        centreX,
        Math.max(anchorY - (pointSize + LABEL_HEIGHT) / 2, minTop + LABEL_HEIGHT / 2 + 2),
      ];
      if (!overlapsLabel(boxes, centre, halfWidth, LABEL_HEIGHT / 2)) boxes.push({ level, centre, halfWidth, opacity });
    }
    return boxes;
  }

  #drawLabels(camera: Camera) {
    const { theme, colours } = this.#assets;
    for (const { level, centre, opacity } of this.#placeLabels(this.#labels.values, camera)) {
      Object.assign(this.#context, {
        globalAlpha: Math.min(1, opacity),
        fillStyle: colours[level],
        textAlign: "center",
      });
      drawHaloText(this.#context, theme, this.#scene.colouring.names[level], centre, MAX_LABEL_WIDTH);
    }
  }

  /** Draws the marked point, or else the query, on a tile or in a ring, with lines to its neighbours. */
  #drawNeighbourhood(size: number) {
    const context = this.#context;
    const { embedding, markedIndex, colouring } = this.#scene;
    const { theme, atlas, queryAtlas, colours } = this.#assets;
    const isQuery = markedIndex === undefined;
    const neighbours = isQuery ? embedding.query?.neighbours : getNeighbours(embedding, markedIndex);
    if (!neighbours) return;
    const centre = getPoint(this.canvasPoints, markedIndex ?? colouring.levels.length);
    const drawTile = (
      tileAtlas: ThumbnailAtlas | undefined,
      index: number,
      [x, y]: Point,
      tileSize: number,
      colour: string,
    ) => {
      Object.assign(context, { fillStyle: theme.surface, strokeStyle: colour });
      context.beginPath();
      if (tileAtlas) context.roundRect(x - tileSize / 2 - 2, y - tileSize / 2 - 2, tileSize + 4, tileSize + 4, 4);
      else context.arc(x, y, MARKER_RADIUS, 0, 2 * Math.PI);
      context.fill();
      context.stroke();
      tileAtlas?.drawThumbnail(context, index, x - tileSize / 2, y - tileSize / 2, tileSize);
    };
    Object.assign(context, { globalAlpha: 1, lineWidth: 1, strokeStyle: theme.text });
    context.beginPath();
    for (const index of neighbours) {
      context.moveTo(...centre);
      context.lineTo(...getPoint(this.canvasPoints, index));
    }
    context.stroke();
    for (const index of neighbours.toReversed()) {
      drawTile(atlas, index, getPoint(this.canvasPoints, index), size, colours[colouring.levels[index]]);
    }
    context.lineWidth = 2.5;
    drawTile(isQuery ? queryAtlas : atlas, markedIndex ?? 0, centre, size + 8, isQuery ? theme.accent : theme.text);
  }
}
