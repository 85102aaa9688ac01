// node benches/video.ts FRAMES.npy OBJECTS [--clips] [--shuffle] [--unseen N] [--seeds 1,2,3] [--config JSON]
//
// Fits the first 60% of each object's frames, names one of them for each object, and scores the nearest named frame on
// the last 30%. OBJECTS is the number of objects, which take equal turns, or a .npy file of each frame's label.
// --clips passes each appearance as a sequence, and --shuffle puts the training frames in a random order.
// --unseen leaves the last N objects out of training, and reports how often their frames are rejected.
import { createHash } from "node:crypto";
import { readFile } from "node:fs/promises";
import { parseArgs } from "node:util";
import { importBundle } from "../scripts/build/library.ts";
import { computeMean } from "../scripts/statistics.ts";
import { runOperation } from "../www/client/operations.ts";

/** A score is the mean over this many choices of the named frames. */
const NAMING_COUNT = 20;

const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    clips: { type: "boolean" },
    shuffle: { type: "boolean" },
    unseen: { type: "string", default: "0" },
    seeds: { type: "string", default: "1,2,3" },
    config: { type: "string", default: "{}" },
  },
});
const [framesPath, objects] = positionals;
const { fitModel } = await importBundle("index");
const readNpy = async (path: string) => runOperation("readNpy", { bytes: await readFile(path) });

const frames = await readNpy(framesPath);
const [frameCount, ...frameShape] = frames.shape;
const frameIndices = Array.from({ length: frameCount }, (_, index) => index);
const labels = objects.endsWith(".npy")
  ? [...(await readNpy(objects)).data]
  : frameIndices.map((index) => Math.floor((index * Number(objects)) / frameCount));
const groups = [...Map.groupBy(frameIndices, (index) => labels[index]).values()];
const unseenIndices = groups.splice(groups.length - Number(flags.unseen)).flat();
const trainingGroups = groups.map((indices) => indices.slice(0, Math.floor((6 * indices.length) / 10)));
const testIndices = groups.flatMap((indices) => indices.slice(Math.floor((7 * indices.length) / 10)));

function shuffleIndices(indices: number[], seed: number): number[] {
  const entries = indices.map((index) => ({ index, key: createHash("md5").update(`${seed} ${index}`).digest() }));
  return entries.sort((a, b) => a.key.compare(b.key)).map(({ index }) => index);
}

/** Returns the frames at `indices`. */
function selectFrames(indices: number[]) {
  const length = frames.data.length / frameCount;
  const data = frames.data.slice(0, indices.length * length);
  for (const [position, index] of indices.entries()) {
    data.set(frames.data.subarray(index * length, (index + 1) * length), position * length);
  }
  return { data, shape: [indices.length, ...frameShape] };
}

const namings = Array.from({ length: NAMING_COUNT }, (_, seed) =>
  trainingGroups.map((indices) => shuffleIndices(indices, seed)[0]),
);

/** Returns the accuracy for each of `namings`. `features` is `[frame, feature]`. */
function scoreFeatures(features: ArrayLike<number>): number[] {
  const width = features.length / frameCount;
  function computeSquaredDistance(a: number, b: number): number {
    let sum = 0;
    for (let column = 0; column < width; column++) {
      sum += (features[a * width + column] - features[b * width + column]) ** 2;
    }
    return sum;
  }
  return namings.map((namedIndices) => {
    const correctIndices = testIndices.filter((index) => {
      const distances = namedIndices.map((namedIndex) => computeSquaredDistance(index, namedIndex));
      return labels[namedIndices[distances.indexOf(Math.min(...distances))]] === labels[index];
    });
    return correctIndices.length / testIndices.length;
  });
}

/** Returns the lengths of the runs of consecutive `indices` that have one label. */
function measureAppearances(indices: number[]): number[] {
  const lengths: number[] = [];
  for (const [position, index] of indices.entries()) {
    if (indices[position - 1] !== index - 1 || labels[index - 1] !== labels[index]) lengths.push(0);
    lengths[lengths.length - 1]++;
  }
  return lengths;
}

/** Returns frames whose bytes `getValue` computes from their position in the array, from 0 to 1. */
function generateFrames(getValue: (fraction: number) => number) {
  const { data, shape } = selectFrames(testIndices);
  return { data: Uint8Array.from(data, (_, index) => getValue(index / data.length)), shape };
}

const recognitionInputs = {
  test: selectFrames(testIndices),
  unseen: selectFrames(unseenIndices),
  noise: generateFrames(() => 256 * Math.random()),
  blank: generateFrames((fraction) => (256 * Math.floor(fraction * testIndices.length)) / testIndices.length),
};

console.log(`pixels: ${computeMean(scoreFeatures(frames.data)).toFixed(3)}`);
const trainingIndices = trainingGroups.flat().sort((a, b) => a - b);
const sequenceLengths = flags.clips ? measureAppearances(trainingIndices) : undefined;
for (const seed of flags.seeds.split(",").map(Number)) {
  const trainingFrames = selectFrames(flags.shuffle ? shuffleIndices(trainingIndices, seed) : trainingIndices);
  const config = { ...JSON.parse(flags.config), seed, backend: "cpu" };
  const startUsage = process.cpuUsage();
  using model = await fitModel({ frames: trainingFrames, sequenceLengths }, config);
  const { user, system } = process.cpuUsage(startUsage);
  const scores = scoreFeatures((await model.encodeBatch(frames)).data);

  const namedFrames = namings[0].map((index) => ({ index: trainingIndices.indexOf(index), name: `${labels[index]}` }));
  using recogniser = await model.nameFrames(selectFrames(trainingIndices), namedFrames);
  const rejections: string[] = [];
  for (const [kind, inputs] of Object.entries(recognitionInputs).filter(([, { shape }]) => shape[0] > 0)) {
    const recognitions = await recogniser.recogniseFrames(inputs);
    rejections.push(`${kind} ${computeMean(recognitions.map(({ name }) => Number(name === undefined))).toFixed(2)}`);
  }
  console.log(
    `seed ${seed}: accuracy ${computeMean(scores).toFixed(3)}, worst naming ${Math.min(...scores).toFixed(3)},`,
    `lag ${model.config.maxLag}, ${((user + system) / 1e6).toFixed(1)} s; rejected: ${rejections.join(", ")}`,
  );
}
