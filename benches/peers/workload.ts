// The workloads: one evaluation of continuous Imax (model II) and of its gradient for every weight.
//
// Dense: a row of modules that share one tanh network.
//   y[m, e]   = tanh(x[m, e, :] · w + b) · v
//   objective = sum over m of 0.5 * ln(Var(y[m] + y[m+1]) / Var(y[m] - y[m+1]))
//
// Convolutional: three convolutions of stride 2, padded by half of their kernel, then two dense layers. All have biases,
// and all but the last a ReLU. The first half of the images gives the outputs a, and the second half b.
//   objective = sum over outputs of 0.5 * ln(Var(a + b) / Var(a - b))

const KERNEL_SIZES = [5, 3, 3];
export const MIN_ROUND_DURATION_MS = 200;

export interface DenseSize {
  /** The number of modules. */
  modules: number;
  /** The number of examples, named as the experiments' parameter. */
  cases: number;
  /** The input size of one module. */
  inputs: number;
  /** The number of hidden units. */
  hidden: number;
}

export interface ConvolutionalSize {
  /** Half the number of images. */
  pairs: number;
  /** The height and width of an image. */
  side: number;
  channels: number;
  /** The channels of each convolution. */
  widths: number[];
  /** The units of the first dense layer. */
  hidden: number;
  outputs: number;
}

export type WorkloadSize = DenseSize | ConvolutionalSize;

/** All arrays are row-major. */
export interface DenseWorkload extends DenseSize {
  /** Inputs, `[module, example, input]`. */
  x: Float32Array<ArrayBuffer>;
  /** First-layer weights, `[input, hidden]`. */
  w: Float32Array<ArrayBuffer>;
  /** First-layer biases, `[hidden]`. */
  b: Float32Array<ArrayBuffer>;
  /** Output weights, `[hidden]`. */
  v: Float32Array<ArrayBuffer>;
}

export interface ConvolutionalWorkload extends ConvolutionalSize {
  /** Images, `[image, row, column, channel]`. */
  x: Float32Array<ArrayBuffer>;
  /** `shape` is that of the weights: `[kernel row, kernel column, input, output]`, or `[input, output]`. */
  layers: { shape: number[]; weights: Float32Array<ArrayBuffer>; biases: Float32Array<ArrayBuffer> }[];
}

export type Workload = DenseWorkload | ConvolutionalWorkload;

export type Device = "wasm" | "webgpu";

export interface Evaluation {
  objective: number;
  /** The gradient for the first layer's weights. The others are computed too, but not returned. */
  gradient: ArrayLike<number>;
}

export interface ContenderResult {
  objective: number;
  gradient: number[];
  /** For one evaluation, in the fastest round, which other programs have disturbed least. */
  durationMs: number;
}

/** What each framework's module exports. */
export interface Contender {
  /** Loads `workload` onto `device`, and returns a function that evaluates it once. */
  prepare(workload: Workload, device: Device): Promise<() => Promise<Evaluation>>;
}

/** The sizes of `WORKLOADS` in src/backend/workload.rs. */
export const WORKLOAD_SIZES: Record<string, WorkloadSize> = {
  minibatch: { modules: 10, cases: 64, inputs: 20, hidden: 16 },
  thesis: { modules: 10, cases: 1000, inputs: 20, hidden: 16 },
  image: { modules: 16, cases: 2048, inputs: 128, hidden: 64 },
  "conv-small": { pairs: 128, side: 28, channels: 1, widths: [8, 16, 32], hidden: 128, outputs: 16 },
  "conv-large": { pairs: 64, side: 64, channels: 3, widths: [32, 64, 128], hidden: 256, outputs: 32 },
};

const computeProduct = (lengths: number[]) => lengths.reduce((product, length) => product * length, 1);

/** Returns the shape of each layer's weights, and the number of positions in its output. */
function listLayers({ side, channels, widths, hidden, outputs }: ConvolutionalSize) {
  const layers = [];
  let inputSize = channels;
  for (const [index, width] of widths.entries()) {
    side = Math.ceil(side / 2);
    layers.push({ shape: [KERNEL_SIZES[index], KERNEL_SIZES[index], inputSize, width], positionCount: side * side });
    inputSize = width;
  }
  layers.push({ shape: [side * side * inputSize, hidden], positionCount: 1 });
  return [...layers, { shape: [hidden, outputs], positionCount: 1 }];
}

/** Counts the operations of the matrix products, two for each multiply-add. The first layer has no input gradient. */
export function countFlops(size: WorkloadSize): number {
  if (!("widths" in size)) return 4 * size.modules * size.cases * size.inputs * size.hidden;
  const layerFlops = listLayers(size).map(
    ({ shape, positionCount }, index) => (index === 0 ? 4 : 6) * positionCount * computeProduct(shape),
  );
  return 2 * size.pairs * layerFlops.reduce((sum, count) => sum + count);
}

/** Generates the same pseudo-random inputs and weights on every call. */
export function generateWorkload(size: WorkloadSize): Workload {
  let rngState = 12345;
  /** Uniform on `[-scale, scale)`, from a linear congruential generator. */
  const sampleUniform = (length: number, scale: number) =>
    Float32Array.from({ length }, () => {
      rngState = (Math.imul(rngState, 1664525) + 1013904223) >>> 0;
      return (rngState / 2 ** 31 - 1) * scale;
    });
  if ("widths" in size) {
    const layers = listLayers(size).map(({ shape }) => ({
      shape,
      weights: sampleUniform(computeProduct(shape), Math.sqrt(6 / computeProduct(shape.slice(0, -1)))),
      biases: sampleUniform(shape[shape.length - 1], 0.1),
    }));
    return { ...size, layers, x: sampleUniform(2 * size.pairs * size.side ** 2 * size.channels, 1) };
  }
  return {
    ...size,
    x: sampleUniform(size.modules * size.cases * size.inputs, 1),
    w: sampleUniform(size.inputs * size.hidden, 1 / Math.sqrt(size.inputs)),
    b: new Float32Array(size.hidden),
    v: sampleUniform(size.hidden, 1),
  };
}
