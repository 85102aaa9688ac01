// Small generated videos, in each of which one shape wanders over a grey background.

/** For each shape, its colour, and whether it covers the offset `[x, y]` from its centre, in fractions of a side. */
const SHAPES = [
  { colour: [220, 40, 40], covers: (x, y) => Math.hypot(x, y) < 0.3 },
  { colour: [30, 200, 60], covers: (x, y) => Math.abs(x) < 0.36 && Math.abs(y) < 0.1 },
  { colour: [30, 60, 230], covers: (x, y) => Math.abs(x) < 0.1 && Math.abs(y) < 0.36 },
];
const BACKGROUND = [128, 128, 128];

/** Returns `[frame, row, column, RGB]` bytes. The shape stays within the central square of `height` pixels. */
export function renderClip(shapeIndex, frameCount, width = 32, height = width) {
  const { colour, covers } = SHAPES[shapeIndex];
  const data = new Uint8Array(frameCount * height * width * 3);
  for (let frame = 0, offset = 0; frame < frameCount; frame++) {
    const phase = (2 * Math.PI * frame) / frameCount;
    const [centreX, centreY] = [0.12 * Math.sin(2 * phase), 0.12 * Math.cos(3 * phase)];
    for (let row = 0; row < height; row++) {
      for (let column = 0; column < width; column++, offset += 3) {
        const [x, y] = [(column + 0.5 - width / 2) / height, (row + 0.5) / height - 0.5];
        data.set(covers(x - centreX, y - centreY) ? colour : BACKGROUND, offset);
      }
    }
  }
  return data;
}

/** Returns one clip of each shape, as the input `frames` of `video`. */
export function createFrameArray(clipLength, width = 32, height = width) {
  const clips = SHAPES.map((_, shapeIndex) => renderClip(shapeIndex, clipLength, width, height));
  const shape = [clips.length * clipLength, height, width, 3];
  return { data: new Uint8Array(Buffer.concat(clips)), shape, sequenceLengths: clips.map(() => clipLength) };
}

/** Returns a YUV4MPEG2 file of the clip `rgb`, which Chromium's fake camera can play. `width` and `height` are even. */
export function encodeY4m(rgb, width, height) {
  // ITU-R BT.601, limited range: an offset and the weights of red, green and blue, and the subsampling of each plane.
  const planes = [
    [16, [0.257, 0.504, 0.098], 1],
    [128, [-0.148, -0.291, 0.439], 2],
    [128, [0.439, -0.368, -0.071], 2],
  ];
  const parts = [Buffer.from(`YUV4MPEG2 W${width} H${height} F10:1 Ip A1:1 C420jpeg\n`)];
  for (let frameStart = 0; frameStart < rgb.length; frameStart += width * height * 3) {
    const bytes = [];
    for (const [offset, weights, stride] of planes) {
      for (let row = 0; row < height; row += stride) {
        for (let column = 0; column < width; column += stride) {
          const pixelStart = frameStart + 3 * (row * width + column);
          bytes.push(
            Math.round(weights.reduce((sum, weight, channel) => sum + weight * rgb[pixelStart + channel], offset)),
          );
        }
      }
    }
    parts.push(Buffer.from("FRAME\n"), Buffer.from(bytes));
  }
  return Buffer.concat(parts);
}
