// The workloads in TensorFlow.js.
import * as tf from "@tensorflow/tfjs-core";
import "@tensorflow/tfjs-core/dist/register_all_gradients";
import { setWasmPaths } from "@tensorflow/tfjs-backend-wasm";
import "@tensorflow/tfjs-backend-webgpu";
import type { Contender, ConvolutionalWorkload, DenseWorkload } from "../workload.ts";

/** Returns the log of each row's variance. */
const computeLogVariance = (rows: tf.Tensor) => tf.log(tf.moments(rows, 1).variance);

/** Returns model II's objective, summed over the pairs of outputs `a` and `b`, each `[pair, example]`. */
function computeMutualInformation(a: tf.Tensor, b: tf.Tensor): tf.Tensor {
  return tf.mul(0.5, tf.sum(tf.sub(computeLogVariance(tf.add(a, b)), computeLogVariance(tf.sub(a, b)))));
}

function buildDenseModel(workload: DenseWorkload) {
  const { modules: moduleCount, cases: exampleCount, inputs: inputSize, hidden: hiddenSize } = workload;
  const x = tf.tensor(workload.x, [moduleCount * exampleCount, inputSize]);
  const weights = [
    tf.tensor(workload.w, [inputSize, hiddenSize]),
    tf.tensor(workload.b),
    tf.tensor(workload.v, [hiddenSize, 1]),
  ];

  function computeObjective(...[w, b, v]: tf.Tensor[]): tf.Tensor {
    const y = tf.reshape(tf.matMul(tf.tanh(tf.add(tf.matMul(x, w), b)), v), [moduleCount, exampleCount]);
    return computeMutualInformation(tf.slice(y, 0, moduleCount - 1), tf.slice(y, 1, moduleCount - 1));
  }
  return { weights, computeObjective };
}

function buildConvolutionalModel({ pairs: pairCount, side, channels, layers, x }: ConvolutionalWorkload) {
  const images = tf.tensor4d(x, [2 * pairCount, side, side, channels]);
  const weights = layers.flatMap((layer) => [tf.tensor(layer.weights, layer.shape), tf.tensor(layer.biases)]);

  function computeObjective(...weights: tf.Tensor[]): tf.Tensor {
    let activations = images;
    for (const [index, { shape }] of layers.slice(0, -2).entries()) {
      const sums = tf.conv2d(activations, weights[2 * index] as tf.Tensor4D, 2, shape[0] >> 1, "NHWC", 1, "floor");
      activations = tf.relu(tf.add<tf.Tensor4D>(sums, weights[2 * index + 1]));
    }
    const [hiddenWeights, hiddenBiases, outputWeights, outputBiases] = weights.slice(-4);
    const features = tf.reshape(activations, [2 * pairCount, -1]);
    const hidden = tf.relu(tf.add(tf.matMul(features, hiddenWeights), hiddenBiases));
    const [a, b] = tf.split(tf.transpose(tf.add(tf.matMul(hidden, outputWeights), outputBiases)), 2, 1);
    return computeMutualInformation(a, b);
  }
  return { weights, computeObjective };
}

export const prepare: Contender["prepare"] = async (workload, device) => {
  setWasmPaths("/benches/node_modules/@tensorflow/tfjs-backend-wasm/dist/");
  if (!(await tf.setBackend(device))) throw new Error(`TensorFlow.js has no ${device} back end here.`);
  const { weights, computeObjective } =
    "layers" in workload ? buildConvolutionalModel(workload) : buildDenseModel(workload);
  const computeValueAndGradients = tf.valueAndGrads(computeObjective);
  return async () => {
    const { value, grads } = tf.tidy(() => computeValueAndGradients(weights));
    const [[objective], gradient] = await Promise.all([value.data(), grads[0].data()]);
    tf.dispose([value, ...grads]);
    return { objective, gradient };
  };
};
