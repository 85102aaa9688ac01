import { useContext } from "preact/hooks";
import type { RasterView } from "../client/index.ts";
import { downloadPng } from "../ui/download.ts";
import { IsUntrainedContext, UNTRAINED_EXPORT_HINT } from "../ui/untrainedContext.ts";
import { buildCssGradient } from "./palettes.ts";
import { DragTool, PenTool, ToggleTool } from "./pointerTools.tsx";
import { countRasterRows, RasterCanvas } from "./RasterCanvas.tsx";
import { useElementSize } from "./useElementSize.ts";

/** A raster as large as its panel allows, with its marked regions, pointer tool, colour bar and download button. */
export function RasterImage({ raster }: { raster: RasterView }) {
  const { ref, width, height } = useElementSize();
  const { hand: tool, regions, key: colourBarLabels, file: fileStem } = raster;
  const isUntrained = useContext(IsUntrainedContext);
  const rowCount = countRasterRows(raster);
  const scale = Math.min(width / raster.width, height / rowCount);
  const toCssLength = (pixelCount: number) => `${scale * pixelCount}px`;
  return (
    <>
      <div class="raster" ref={ref} style={{ "--aspect-ratio": raster.width / rowCount }}>
        <div style={{ width: toCssLength(raster.width), height: toCssLength(rowCount) }}>
          <RasterCanvas raster={raster} isSmoothed={scale < 2} />
          {regions.map(({ corner, size, covered: isOccluded }, index) => {
            const [left, top] = corner.map(toCssLength);
            const [width, height] = size.map(toCssLength);
            return (
              <i
                key={index}
                class={isOccluded ? "occluded-region" : "region-outline"}
                style={{ left, top, width, height }}
              />
            );
          })}
          {tool?.kind === "move" && <DragTool tool={tool} scale={scale} label={raster.label} />}
          {tool?.kind === "toggle" && <ToggleTool tool={tool} columnCount={raster.width} />}
          {tool?.kind === "pen" && <PenTool tool={tool} />}
        </div>
      </div>
      {(colourBarLabels || fileStem) && (
        <div class="actions raster-footer">
          {colourBarLabels && (
            <span>
              {colourBarLabels[0]} <i style={{ background: buildCssGradient(raster.palette) }} /> {colourBarLabels[1]}
            </span>
          )}
          {fileStem && (
            <button
              type="button"
              disabled={isUntrained}
              title={isUntrained ? UNTRAINED_EXPORT_HINT : undefined}
              onClick={() => downloadPng(`${fileStem}.png`, ref.current?.querySelector("canvas"))}
            >
              Save as PNG
            </button>
          )}
        </div>
      )}
    </>
  );
}
