// This project's entry in the comparison with other frameworks (peers.ts). A browser worker imports it unbundled.
import { loadEngine } from "../lib/engine.js";
import { flattenWorkload } from "./peers/flatWorkload.js";

/**
 * Returns a function that evaluates model II of Imax and its gradient once, by the code that training calls.
 * @type {import("./peers/workload.ts").Contender["prepare"]}
 */
export async function prepare(workload, device) {
  const { Benchmark, ConvolutionBenchmark } = await loadEngine();
  const { batchShape, kernelSizes, layerSizes, gradientLength, inputs, weights } = flattenWorkload(workload);
  const isOnGpu = device === "webgpu";
  if (kernelSizes.length > 0) {
    const [shape, kernels, sizes] = [batchShape, kernelSizes, layerSizes].map((array) => Uint32Array.from(array));
    const benchmark = await ConvolutionBenchmark.create(shape, kernels, sizes, inputs, weights, isOnGpu);
    const gradient = new Float64Array(gradientLength);
    return async () => ({ objective: await benchmark.evaluate(gradient), gradient });
  }

  const [moduleCount, , inputSize] = batchShape;
  const sizes = Uint32Array.of(inputSize, ...layerSizes);
  const doubleWeights = Float64Array.from(weights);
  const benchmark = await Benchmark.create(moduleCount, sizes, inputs, doubleWeights, isOnGpu, "tanh", "modelTwo");
  const fullGradient = new Float64Array(weights.length);
  const gradient = fullGradient.subarray(0, gradientLength);
  return async () => ({
    objective: isOnGpu ? await benchmark.evaluate(fullGradient) : benchmark.evaluateNow(fullGradient),
    gradient,
  });
}
