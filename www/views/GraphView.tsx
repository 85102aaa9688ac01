import type { Graph, Link, Node } from "../client/index.ts";
import { getChipColour, getClassColour } from "./colours.ts";
import { useElementSize } from "./useElementSize.ts";
import "./graph.css";

type Point = [x: number, y: number];

/** Between a node and the tip of an arrow. */
const ARROW_GAP_PX = 1.5;
/** Between an edge and its label. */
const LABEL_GAP_PX = 10;
const MAX_ARROWHEAD_LENGTH_PX = 8;

/** A node-link diagram, scaled to fit its panel. */
export function GraphView({ graph: { label, size, nodes, links } }: { graph: Graph }) {
  const { ref, width, height } = useElementSize();
  const scale = Math.min(width / size[0], height / size[1]);
  const projectPoint = ([x, y]: Point): Point => [
    width / 2 + scale * (x - size[0] / 2),
    height / 2 + scale * (y - size[1] / 2),
  ];
  const scaledNodes = nodes.map((node) => ({ ...node, at: projectPoint(node.at), radius: scale * node.radius }));
  return (
    <div class="graph" ref={ref} style={{ "--aspect-ratio": size[0] / size[1] }}>
      {scale > 0 && (
        <svg width={width} height={height} role="img" aria-label={label}>
          {links.map((link, index) => (
            <Edge
              key={index}
              link={link}
              source={scaledNodes[link.ends[0]]}
              target={scaledNodes[link.ends[1]]}
              scale={scale}
            />
          ))}
          {scaledNodes.map(({ at: centre, radius, chip, marked: isHighlighted }, index) => (
            <g key={index} class={`node ${isHighlighted ? "highlighted" : ""}`} transform={`translate(${centre})`}>
              {radius > 0 && <circle r={radius} style={{ fill: getChipColour(chip) }} />}
              <text class={radius > 0 ? "" : "caption"} style={{ "--radius": `${radius}px` }}>
                {chip.text}
              </text>
            </g>
          ))}
        </svg>
      )}
    </div>
  );
}

/** Returns 1 for equal points, so that the result can be a divisor. */
const computeDistance = (a: Point, b: Point) => Math.hypot(b[0] - a[0], b[1] - a[1]) || 1;

/** Returns the point `forwardDistance` from `start` towards `goal`, and then `rightDistance` to the right. */
function offsetPoint(start: Point, goal: Point, forwardDistance: number, rightDistance = 0): Point {
  const [unitX, unitY] = [0, 1].map((axis) => (goal[axis] - start[axis]) / computeDistance(start, goal));
  return [
    start[0] + forwardDistance * unitX - rightDistance * unitY,
    start[1] + forwardDistance * unitY + rightDistance * unitX,
  ];
}

/** A quadratic Bézier curve between two nodes, whose coordinates are in CSS pixels, with its arrowhead and label. */
function Edge({ link, source, target, scale }: { link: Link; source: Node; target: Node; scale: number }) {
  const length = computeDistance(source.at, target.at);
  const controlPoint = offsetPoint(source.at, target.at, length / 2, 2 * scale * link.bend);
  const headLength = link.arrow ? Math.min(MAX_ARROWHEAD_LENGTH_PX, length / 7) : 0;
  const tip = offsetPoint(target.at, controlPoint, target.radius + (link.arrow ? ARROW_GAP_PX : 0));
  const headCorners = [1, -1].map((side) => offsetPoint(tip, controlPoint, headLength, (side * headLength) / 2));
  const start = offsetPoint(source.at, controlPoint, source.radius);
  const end = offsetPoint(tip, controlPoint, 0.8 * headLength);

  const midpoint = [0, 1].map((axis) => (start[axis] + 2 * controlPoint[axis] + end[axis]) / 4) as Point;
  const tangentPoint: Point = [midpoint[0] + end[0] - start[0], midpoint[1] + end[1] - start[1]];
  const [besideX, labelY] = offsetPoint(midpoint, tangentPoint, 0, LABEL_GAP_PX);
  // A label is wider than it is high, so the horizontal offset grows with its length.
  const labelX = midpoint[0] + (besideX - midpoint[0]) * (0.6 + 0.3 * link.label.length);
  return (
    <g
      class={`link ${link.arrow ? "arrow" : ""} ${link.marked ? "highlighted" : ""}`}
      style={{ color: link.class === undefined ? "" : getClassColour(link.class) }}
    >
      <path d={`M${start}Q${controlPoint} ${end}`} />
      {link.arrow && <polygon points={[tip, ...headCorners].join(" ")} />}
      {link.label && (
        <text x={labelX} y={labelY}>
          {link.label}
        </text>
      )}
    </g>
  );
}
