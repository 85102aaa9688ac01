// Reads the pixels of an image file, with the browser's decoders.

const MAX_MEGAPIXELS = 130;
/** Images are read in strips, because mobile browsers allow no canvas as large as their cameras' photographs. */
const ROWS_PER_STRIP = 256;

/** Decodes `file`, and applies its EXIF orientation. The caller must close the result. */
export async function decodeBitmap(file: Blob): Promise<ImageBitmap> {
  const bitmap = await createImageBitmap(file, { imageOrientation: "from-image" }).catch(() => {
    throw new Error("It is not an image that this browser can decode. Try a JPEG or a PNG.");
  });
  if (bitmap.width * bitmap.height <= MAX_MEGAPIXELS * 1e6) return bitmap;
  bitmap.close();
  throw new Error(`It is over the limit of ${MAX_MEGAPIXELS} megapixels.`);
}

/** Yields a region of `source`, composited over white, as strips of `[row, column, RGBA]` from the top down. */
export function* iterateStrips(
  source: CanvasImageSource,
  { left, top, width, height }: Record<"left" | "top" | "width" | "height", number>,
): Generator<Uint8ClampedArray> {
  const stripHeight = Math.min(ROWS_PER_STRIP, height);
  const context = new OffscreenCanvas(width, stripHeight).getContext("2d", { willReadFrequently: true });
  if (!context) throw new Error("It is too wide for this browser.");
  context.fillStyle = "white";
  for (let row = 0; row < height; row += stripHeight) {
    context.fillRect(0, 0, width, stripHeight);
    context.drawImage(source, -left, -top - row);
    yield context.getImageData(0, 0, width, Math.min(stripHeight, height - row)).data;
  }
}
