import type { Gallery } from "../client/index.ts";
import { useParameterEditor } from "../ui/parameterEditor.ts";
import { RasterCanvas } from "./RasterCanvas.tsx";

/** A grid of small rasters. A tile that has `values` is a button that sets them. */
export function GalleryView({ gallery: { tiles, columns: columnCount, rows: rowCount } }: { gallery: Gallery }) {
  const { setValues } = useParameterEditor();
  const emptyCellCount = Math.max(0, rowCount * columnCount - tiles.length);
  return (
    <div class="gallery" style={{ "--column-count": columnCount }}>
      {tiles.map(({ board: raster, chosen: isSelected, values }, index) =>
        Object.keys(values).length > 0 ? (
          <button
            key={index}
            type="button"
            title={raster.label}
            aria-pressed={isSelected}
            onClick={() => setValues(values)}
          >
            <RasterCanvas raster={raster} />
          </button>
        ) : (
          <span key={index} class={isSelected ? "selected" : ""}>
            <RasterCanvas raster={raster} />
          </span>
        ),
      )}
      {Array.from({ length: emptyCellCount }, (_, index) => (
        <span key={`empty ${index}`} class="empty" />
      ))}
    </div>
  );
}
