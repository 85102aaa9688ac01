import type { EmbeddingView, Thumbnails } from "../client/index.ts";
import { type Colouring, formatValue } from "./embeddingColours.ts";
import { getNeighbours } from "./embeddingRenderer.ts";
import { ThumbnailGrid } from "./ThumbnailGrid.tsx";

/** In CSS pixels. */
const IMAGE_SIZE = 64;
const NEIGHBOUR_SIZE = 32;

interface PointCardProps {
  embedding: EmbeddingView;
  colouring: Colouring;
  /** The point that the card describes. */
  index: number;
  isAtTop: boolean;
}

function pickThumbnails(thumbnails: Thumbnails, indices: number[]): Thumbnails {
  const length = thumbnails.width * thumbnails.height * thumbnails.channelCount;
  const pixels = indices.flatMap((index) => [...thumbnails.pixels.subarray(index * length, (index + 1) * length)]);
  return { ...thumbnails, pixels: Uint8Array.from(pixels) };
}

/** One point of an embedding, with its name, its variables, and the pictures of it and of its nearest neighbours. */
export function PointCard({ embedding, colouring, index, isAtTop }: PointCardProps) {
  const { thumbnails, pointNames, pointNoun, pointNumbers, variables } = embedding;
  const getName = (point: number) => pointNames[point] || `${pointNoun} ${pointNumbers[point]}`;
  const neighbours = getNeighbours(embedding, index);
  const renderImages = (indices: number[], size: number) =>
    thumbnails && (
      <ThumbnailGrid
        thumbnails={pickThumbnails(thumbnails, indices)}
        label={indices.map(getName).join(", ")}
        size={size}
        columnCount={indices.length}
        getInkColour={(position) => colouring.colours[colouring.levels[indices[position]]]}
      />
    );
  return (
    <div class={`point-card ${isAtTop ? "top" : "bottom"}`}>
      {renderImages([index], IMAGE_SIZE)}
      <div>
        <b>{getName(index)}</b>
        <dl>
          {variables.map((variable) => (
            <div key={variable.name}>
              <dt>{variable.name}</dt>
              <dd>{formatValue(variable, index)}</dd>
            </div>
          ))}
        </dl>
        {thumbnails && neighbours.length > 0 && (
          <>
            <p>Nearest neighbours</p>
            {renderImages(neighbours, NEIGHBOUR_SIZE)}
          </>
        )}
      </div>
    </div>
  );
}
