// Converts a chart on the page to a self-contained image, with its own title, legend, colours and font.

import type { Series, SeriesStyle } from "../client/index.ts";

const MARGIN_PX = 16;
const LINE_HEIGHT_PX = 18;
const TITLE_FONT_SIZE_PX = 15;
const TEXT_FONT_SIZE_PX = 11;
const SWATCH_WIDTH_PX = 18;
const LEGEND_GAP_PX = 16;
/** PNG pixels per CSS pixel. */
const PNG_SCALE = 3;

/** Every property that the page's style sheets set on a chart's elements. */
const STYLE_PROPERTIES = [
  "fill",
  "fill-opacity",
  "stroke",
  "stroke-width",
  "stroke-opacity",
  "stroke-dasharray",
  "stroke-linecap",
  "stroke-linejoin",
  "font-size",
  "text-anchor",
];

const LINE_SWATCH_PATH = "M0 0h13";
const OTHER_SWATCH_PATHS: Partial<Record<SeriesStyle, string>> = {
  cloud: "M7 0h0",
  dots: "M7 0h0",
  bars: "M3-4h8v8h-8z",
};

// biome-ignore lint/suspicious/noControlCharactersInRegex: names in a user's file may contain these, which XML forbids
const INVALID_XML_CHARACTERS = /[\0-\x08\v\f\x0e-\x1f\ufffe\uffff]/g;

export interface ChartHeading {
  title: string;
  /** The source of the data, such as the experiment and step. */
  subtitle: string;
}

/** A string in `children` becomes a text node, so it is never parsed as markup. */
function createSvgElement(tag: string, attributes: Record<string, string | number>, ...children: (Node | string)[]) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...children);
  return element;
}

/** Returns a deep copy with the computed styles as presentation attributes, which every vector editor supports. */
function cloneWithStyles(original: Element): Element {
  const clone = original.cloneNode(false) as Element;
  const style = getComputedStyle(original);
  for (const name of ["class", "style"]) clone.removeAttribute(name);
  for (const name of STYLE_PROPERTIES) clone.setAttribute(name, style.getPropertyValue(name));
  for (const node of original.childNodes)
    clone.append(node instanceof Element ? cloneWithStyles(node) : node.cloneNode());
  return clone;
}

function measureTextWidth(text: string, fontSizePx: number, fontFamily: string): number {
  const context = document.createElement("canvas").getContext("2d");
  if (!context) return 0;
  context.font = `600 ${fontSizePx}px ${fontFamily}`;
  return context.measureText(text).width;
}

/** Lays out one entry per distinct label in rows of `maxWidth`, from `firstRowY` down. */
function buildLegend(chart: SVGSVGElement, series: Series[], firstRowY: number, maxWidth: number) {
  const chartStyle = getComputedStyle(chart);
  const textColour = chartStyle.getPropertyValue("--text-secondary");
  const paths = [...chart.querySelectorAll(":scope > path:not(.previous-run)")];
  const seriesByLabel = new Map(
    series.map(({ label, stroke: style }, index) => [label, { style, path: paths[index] }]),
  );
  seriesByLabel.delete("");
  const entries: SVGElement[] = [];
  let x = 0;
  let y = firstRowY;
  for (const [label, { style, path }] of seriesByLabel) {
    const width = SWATCH_WIDTH_PX + measureTextWidth(label, TEXT_FONT_SIZE_PX, chartStyle.fontFamily) + LEGEND_GAP_PX;
    if (x > 0 && x + width > maxWidth) {
      x = 0;
      y += LINE_HEIGHT_PX;
    }
    const swatch = cloneWithStyles(path);
    swatch.setAttribute("d", OTHER_SWATCH_PATHS[style] ?? LINE_SWATCH_PATH);
    const text = createSvgElement("text", { x: SWATCH_WIDTH_PX, y: 4, fill: textColour }, label);
    entries.push(createSvgElement("g", { transform: `translate(${MARGIN_PX + x} ${y})` }, swatch, text));
    x += width;
  }
  return { entries, lastRowY: y };
}

/** `chart` must be in the document, since its computed styles are used, and must be the rendering of `series`. */
export function buildStandaloneSvg(
  chart: SVGSVGElement,
  series: Series[],
  { title, subtitle }: ChartHeading,
): SVGElement {
  const chartStyle = getComputedStyle(chart);
  const { fontFamily } = chartStyle;
  const contentWidth = Math.ceil(
    Math.max(
      chart.width.baseVal.value,
      measureTextWidth(title, TITLE_FONT_SIZE_PX, fontFamily),
      measureTextWidth(subtitle, TEXT_FONT_SIZE_PX, fontFamily),
    ),
  );
  const titleY = MARGIN_PX + 12;
  const chartTop = MARGIN_PX + 2.5 * LINE_HEIGHT_PX;
  const legend = buildLegend(chart, series, chartTop + chart.height.baseVal.value + LINE_HEIGHT_PX, contentWidth);
  const width = contentWidth + 2 * MARGIN_PX;
  const height = legend.lastRowY + (legend.entries.length > 0 ? MARGIN_PX : 0);

  const titleStyle = { fill: chartStyle.color, "font-size": TITLE_FONT_SIZE_PX, "font-weight": 600 };
  const subtitleStyle = { fill: chartStyle.getPropertyValue("--text-secondary") };
  return createSvgElement(
    "svg",
    { width, height, viewBox: `0 0 ${width} ${height}`, "font-family": fontFamily, "font-size": TEXT_FONT_SIZE_PX },
    createSvgElement("title", {}, title),
    createSvgElement("desc", {}, chart.getAttribute("aria-label") ?? ""),
    createSvgElement("rect", { width, height, fill: chartStyle.getPropertyValue("--surface") }),
    createSvgElement("text", { x: MARGIN_PX, y: titleY, ...titleStyle }, title),
    createSvgElement("text", { x: MARGIN_PX, y: titleY + LINE_HEIGHT_PX, ...subtitleStyle }, subtitle),
    createSvgElement(
      "g",
      { transform: `translate(${MARGIN_PX} ${chartTop})` },
      ...[...chart.children].map(cloneWithStyles),
    ),
    ...legend.entries,
  );
}

export const serialiseSvg = (svg: SVGElement) =>
  new XMLSerializer().serializeToString(svg).replace(INVALID_XML_CHARACTERS, "");

/** Draws `svg` on a new canvas, at `PNG_SCALE` times its size. */
export async function rasteriseSvg(svg: SVGElement): Promise<HTMLCanvasElement> {
  const image = new Image();
  image.src = `data:image/svg+xml,${encodeURIComponent(serialiseSvg(svg))}`;
  await image.decode();
  const canvas = document.createElement("canvas");
  canvas.width = PNG_SCALE * image.width;
  canvas.height = PNG_SCALE * image.height;
  canvas.getContext("2d")?.drawImage(image, 0, 0, canvas.width, canvas.height);
  return canvas;
}
