// The workloads in jax-js. Each operation consumes its arguments, and `.ref` keeps one for a later use.
import { defaultDevice, init, jit, lax, nn, numpy as np, valueAndGrad } from "@jax-js/jax";
import type { Contender, ConvolutionalWorkload, DenseWorkload } from "../workload.ts";

/** Returns the log of each row's variance. */
function computeLogVariance(rows: np.Array): np.Array {
  const centred = rows.ref.sub(rows.mean(1, { keepdims: true }));
  return np.log(np.square(centred).mean(1));
}

/** Returns model II's objective, summed over the pairs of outputs `a` and `b`, each `[pair, example]`. */
function computeMutualInformation(a: np.Array, b: np.Array): np.Array {
  return computeLogVariance(a.ref.add(b.ref))
    .sub(computeLogVariance(a.sub(b)))
    .sum()
    .mul(0.5);
}

function buildDenseModel(workload: DenseWorkload) {
  const { modules: moduleCount, cases: exampleCount, inputs: inputSize, hidden: hiddenSize } = workload;
  const inputs = np.array(workload.x).reshape([moduleCount * exampleCount, inputSize]);
  const weights = [np.array(workload.w).reshape([inputSize, hiddenSize]), np.array(workload.b), np.array(workload.v)];

  function computeObjective([w, b, v]: np.Array[], x: np.Array): np.Array {
    const y = np.dot(np.tanh(np.dot(x, w).add(b)), v).reshape([moduleCount, exampleCount]);
    return computeMutualInformation(y.ref.slice([0, moduleCount - 1]), y.slice([1, moduleCount]));
  }
  return { inputs, weights, computeObjective };
}

function buildConvolutionalModel({ pairs: pairCount, side, channels, layers, x }: ConvolutionalWorkload) {
  // jax-js puts channels first. Adding 0 makes it transpose the images once, instead of in each evaluation.
  const inputs = np
    .array(x)
    .reshape([2 * pairCount, side, side, channels])
    .transpose([0, 3, 1, 2])
    .add(0);
  const weights = layers.flatMap((layer) => [np.array(layer.weights).reshape(layer.shape), np.array(layer.biases)]);

  function computeObjective(weights: np.Array[], images: np.Array): np.Array {
    let activations = images;
    for (const [index, { shape }] of layers.slice(0, -2).entries()) {
      const padding: [number, number] = [shape[0] >> 1, shape[0] >> 1];
      const kernel = weights[2 * index].transpose([3, 2, 0, 1]);
      const sums = lax.convGeneralDilated(activations, kernel, [2, 2], [padding, padding]);
      activations = nn.relu(sums.add(weights[2 * index + 1].reshape([-1, 1, 1])));
    }
    const [hiddenWeights, hiddenBiases, outputWeights, outputBiases] = weights.slice(-4);
    const features = activations.transpose([0, 2, 3, 1]).reshape([2 * pairCount, -1]);
    const y = np.dot(nn.relu(np.dot(features, hiddenWeights).add(hiddenBiases)), outputWeights).add(outputBiases);
    const a = y.ref.slice([0, pairCount]).transpose();
    return computeMutualInformation(a, y.slice([pairCount, 2 * pairCount]).transpose());
  }
  return { inputs, weights, computeObjective };
}

export const prepare: Contender["prepare"] = async (workload, device) => {
  if (!(await init(device)).includes(device)) throw new Error(`jax-js has no ${device} back end here.`);
  defaultDevice(device);
  const { inputs, weights, computeObjective } =
    "layers" in workload ? buildConvolutionalModel(workload) : buildDenseModel(workload);
  const computeValueAndGradients = jit(valueAndGrad(computeObjective));
  return async () => {
    const [value, [firstGradient, ...otherGradients]] = computeValueAndGradients(
      weights.map((array) => array.ref),
      inputs.ref,
    );
    // Reading one output of a compiled function runs all of its kernels.
    const [[objective], gradient] = await Promise.all([value.data(), firstGradient.data()]);
    for (const array of otherGradients) array.dispose();
    return { objective, gradient };
  };
};
