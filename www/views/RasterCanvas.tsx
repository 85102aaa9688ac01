import { useLayoutEffect, useRef } from "preact/hooks";
import type { RasterView } from "../client/index.ts";
import { getLookupTable } from "./palettes.ts";
import "./raster.css";

export const countRasterRows = ({ pixels, width }: RasterView) => pixels.length / width;

/** A canvas with one pixel per value of `raster`. CSS scales it, with interpolation only if `isSmoothed`. */
export function RasterCanvas({ raster, isSmoothed = false }: { raster: RasterView; isSmoothed?: boolean }) {
  const canvasRef = useRef<HTMLCanvasElement>(null);
  const rowCount = countRasterRows(raster);
  useLayoutEffect(() => {
    const lookupTable = getLookupTable(raster.palette);
    const image = new ImageData(raster.width, rowCount);
    const rgbaPixels = new Uint32Array(image.data.buffer);
    for (let index = 0; index < rgbaPixels.length; index++) rgbaPixels[index] = lookupTable[raster.pixels[index]];
    canvasRef.current?.getContext("2d")?.putImageData(image, 0, 0);
  }, [raster]);
  return (
    <canvas
      ref={canvasRef}
      class={`pixels ${raster.palette} ${isSmoothed ? "smooth" : ""}`}
      width={raster.width}
      height={rowCount}
      role="img"
      aria-label={raster.label}
    />
  );
}
