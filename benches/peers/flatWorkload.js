// A workload in the form that Rust and PyTorch read. It is JavaScript because contender.js is not bundled.

/**
 * `weights` holds each layer's weights and then its biases. `gradientLength` counts the first layer's weights.
 * @param {import("./workload.ts").Workload} workload
 */
export function flattenWorkload(workload) {
  if (!("layers" in workload)) {
    const { modules, cases, inputs, hidden, x, w, b, v } = workload;
    // The final zero is the output's bias, which the workload does not have.
    const weights = Float32Array.from([...w, ...b, ...v, 0]);
    const sizes = { batchShape: [modules, cases, inputs], kernelSizes: [], layerSizes: [hidden, 1] };
    return { ...sizes, gradientLength: w.length, inputs: x, weights };
  }
  const { pairs, side, channels, layers, x } = workload;
  return {
    batchShape: [2 * pairs, side, side, channels],
    kernelSizes: layers.filter(({ shape }) => shape.length === 4).map(({ shape }) => shape[0]),
    layerSizes: layers.map(({ biases }) => biases.length),
    gradientLength: layers[0].weights.length,
    inputs: x,
    weights: Float32Array.from(layers.flatMap(({ weights, biases }) => [...weights, ...biases])),
  };
}
