import { useMemo } from "preact/hooks";
import type { EmbeddingView as Embedding, ProjectionView as Projection } from "../client/index.ts";
import { EmbeddingView } from "./EmbeddingView.tsx";
import { MIN_RADIUS } from "./embeddingLayout.ts";
import { countThumbnails } from "./thumbnailAtlas.ts";
import "./projection.css";

/** Keeps the points within `MIN_RADIUS`, so that all lanes and steps have one scale, and a collapse is visible. */
function convertToEmbedding({ positions, classes, classNames, thumbnails }: Projection): Embedding {
  const pointCount = thumbnails ? countThumbnails(thumbnails) : classes.length;
  const values = Float64Array.from(classes.slice(0, pointCount), (index) =>
    index < classNames.length ? index : Number.NaN,
  );
  return {
    label: `${pointCount} held-out images in a plane of their embeddings`,
    pointNoun: "Point",
    pointNumbers: Uint32Array.from(values, (_, index) => index + 1),
    pointNames: [],
    projections: [
      {
        name: "Plane",
        axisNames: [],
        queryPosition: [],
        positions: Float32Array.from(positions.slice(0, 2 * pointCount), (value) => MIN_RADIUS * value),
      },
    ],
    variables: thumbnails ? [] : [{ name: "Label", values, scale: { kind: "categorical", names: classNames } }],
    thumbnails,
    neighbours: new Uint32Array(),
    pathStarts: [],
    variableMenu: undefined,
    query: undefined,
    selectionParam: undefined,
    clearedParam: undefined,
    isCompact: true,
  };
}

/** A lane's images in the explorer: points coloured by their labels, or thumbnails if they have none. */
export function ProjectionView({ projection }: { projection: Projection }) {
  const embedding = useMemo(() => convertToEmbedding(projection), [projection]);
  return (
    <div class="projection">
      {/* Animating every lane would take CPU time from the workers that train them. */}
      <EmbeddingView embedding={embedding} isAnimated={false} />
      {projection.diagnosis && <p class="diagnosis">{projection.diagnosis}</p>}
    </div>
  );
}
