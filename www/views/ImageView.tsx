import type { Image, Plane } from "../client/index.ts";
import { clamp } from "../common/math.ts";
import { useParameterEditor } from "../ui/parameterEditor.ts";
import { countGridRows, useGridCanvas } from "./gridCanvas.ts";
import { useDragSlider } from "./useDragSlider.ts";
import { useElementSize } from "./useElementSize.ts";
import "./image.css";

/** The height of a one-row plane: enough for a fingertip, and not so much that it crowds its column. */
const STRIP_HEIGHT_PX = { min: 40, max: 52 };

/**
 * The planes of an input, such as the left and right eyes' images, one above another, with the modules' patches
 * outlined.
 */
export function ImageView({ image }: { image: Image }) {
  const { planes, outlines, drag } = image;
  const { ref, width } = useElementSize();
  const columnCount = planes[0]?.grid.width ?? 1;
  const slider = useDragSlider(
    drag?.param,
    ({ startValue, deltaX, elementWidth }) =>
      startValue + (deltaX / elementWidth) * columnCount * (drag?.perPixel ?? 0),
  );
  const toPercentage = (pixelCount: number) => `${(100 * pixelCount) / columnCount}%`;
  // Overlapping outlines are offset vertically, which leaves no space for their labels.
  const hasOverlap = outlines.some(({ start, width }, index) => start + width > outlines[index + 1]?.start);
  const patchNote = outlines.length > 0 ? `, with ${outlines.length} patches outlined` : "";
  const description = `${planes.map(({ label }) => label).join(" above ")}: ${columnCount} pixels wide${patchNote}.`;
  return (
    <div class={`image ${outlines.some(({ label }) => label) ? "outlined" : ""}`}>
      <div class="plane-labels" aria-hidden="true">
        {planes.map(({ label }) => (
          <span key={label}>{label}</span>
        ))}
      </div>
      <div class={`planes ${slider ? "draggable" : ""}`} ref={ref} {...slider?.pointerAttributes}>
        <div
          class="overlay"
          {...(slider?.getSliderAttributes(description) ?? { role: "img", "aria-label": description })}
        />
        {planes.map((plane) => (
          <PlaneView key={plane.label} plane={plane} image={image} width={width} />
        ))}
        {outlines.map((outline, index) => (
          <div
            key={index}
            class="outline"
            style={{
              "--stack-index": hasOverlap ? index : 0,
              left: toPercentage(outline.start),
              width: toPercentage(outline.width),
            }}
          >
            {!hasOverlap && <span>{outline.label}</span>}
          </div>
        ))}
      </div>
    </div>
  );
}

function PlaneView({ plane, image, width }: { plane: Plane; image: Image; width: number }) {
  const { grid, toggle: bitsParamName, label } = plane;
  const rowCount = countGridRows(grid);
  const naturalHeight = (width / grid.width) * image.pixelAspect * rowCount;
  const height = Math.round(
    rowCount > 1 ? naturalHeight : clamp(naturalHeight, STRIP_HEIGHT_PX.min, STRIP_HEIGHT_PX.max),
  );
  const canvasRef = useGridCanvas(width, height, (drawGrid) =>
    drawGrid(grid, image.shading, { x: 0, y: 0, width, height }),
  );
  return (
    <div class="plane" style={{ height: `${height}px` }}>
      <canvas ref={canvasRef} />
      {bitsParamName && <BitButtons paramName={bitsParamName} label={label} columnCount={grid.width} />}
    </div>
  );
}

/** One transparent button per character of the `bits` parameter `paramName`, which inverts it. */
function BitButtons({ paramName, label, columnCount }: { paramName: string; label: string; columnCount: number }) {
  const { values, setValue } = useParameterEditor();
  const bits = [...String(values[paramName])];
  return (
    <div class="toggles" style={{ "--column-count": columnCount }}>
      {bits.map((bit, index) => (
        <button
          key={index}
          type="button"
          aria-label={`${label}, bit ${index + 1}`}
          aria-pressed={bit === "1"}
          onClick={() => setValue(paramName, bits.with(index, bit === "1" ? "0" : "1").join(""))}
        />
      ))}
    </div>
  );
}
