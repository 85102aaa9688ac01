// node benches/em.ts: compares one iteration of dense EM under the inertial prior with hmmlearn, on the workload of
// Dean's paper. It needs `python3` with hmmlearn. Times are CPU time, and each is the minimum over several rounds.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { rebuildIfStale } from "../scripts/build/index.ts";
import { importBundle } from "../scripts/build/library.ts";

const SEQUENCE_COUNT = 10_000;
const SEQUENCE_LENGTH = 5;
const SYMBOL_COUNT = 25;
const CLASS_COUNT = 5;
/** The strength of the inertial prior. */
const KAPPA = 1;
const ITERATION_COUNT = 5;
const ROUND_COUNT = 3;
/** V8 optimises wasm only after it has run for a while. */
const WARM_UP_COUNT = 40;
const TOLERANCE = 1e-4;

interface Timing {
  name: string;
  secondsPerIteration: number;
  /** The fitted probabilities, laid out as `initialTables`. */
  tables: number[];
}

let rngState = 2006;
/** Uniform on (0, 1), from Park and Miller's generator. */
function sampleUniform(): number {
  rngState = (rngState * 48_271) % 2_147_483_647;
  return rngState / 2_147_483_647;
}

const sampleIndex = (count: number) => Math.floor(sampleUniform() * count);
const buildArray = <T>(length: number, create: (index: number) => T) =>
  Array.from({ length }, (_, index) => create(index));

function sampleDistribution(outcomeCount: number): number[] {
  const weights = buildArray(outcomeCount, () => 0.5 + sampleUniform());
  const total = weights.reduce((sum, weight) => sum + weight);
  return weights.map((weight) => weight / total);
}

/** Draws 80% of the symbols from one class's range, so that there is structure to learn. */
function sampleSequence(): number[] {
  const symbolsPerClass = SYMBOL_COUNT / CLASS_COUNT;
  const firstSymbol = sampleIndex(CLASS_COUNT) * symbolsPerClass;
  return buildArray(SEQUENCE_LENGTH, () =>
    sampleUniform() < 0.8 ? firstSymbol + sampleIndex(symbolsPerClass) : sampleIndex(SYMBOL_COUNT),
  );
}

const symbols = buildArray(SEQUENCE_COUNT, sampleSequence).flat();
const emissions = buildArray(CLASS_COUNT, () => sampleDistribution(SYMBOL_COUNT));
/** Initial probabilities `[class]`, then transitions `[from, to]`, then emissions `[symbol, class]`. */
const initialTables = [
  ...buildArray(1 + CLASS_COUNT, () => sampleDistribution(CLASS_COUNT)),
  ...buildArray(SYMBOL_COUNT, (symbol) => emissions.map((emission) => emission[symbol])),
].flat();

await rebuildIfStale({ allowQuick: false });
const { EmBenchmark } = await (await importBundle("engine")).loadEngine();

async function timeWasmEm(): Promise<Timing> {
  using model = await EmBenchmark.create(
    Uint32Array.from(symbols),
    SEQUENCE_LENGTH,
    CLASS_COUNT,
    Float32Array.from(initialTables),
  );
  const startUsage = process.cpuUsage();
  for (let iteration = 0; iteration < ITERATION_COUNT; iteration++) model.iterate(KAPPA);
  const { user, system } = process.cpuUsage(startUsage);
  const secondsPerIteration = (user + system) / 1e6 / ITERATION_COUNT;
  return { name: "This project (wasm)", secondsPerIteration, tables: [...model.tables()] };
}

/** Returns a timing for each of hmmlearn's two implementations. */
function timeHmmlearnEm(): Timing[] {
  const input = JSON.stringify({
    symbols,
    sequenceLength: SEQUENCE_LENGTH,
    classCount: CLASS_COUNT,
    kappa: KAPPA,
    iterationCount: ITERATION_COUNT,
    initialTables,
  });
  const env = { ...process.env, OMP_NUM_THREADS: "1" };
  return JSON.parse(execFileSync("python3", [join(import.meta.dirname, "em.py")], { input, env, encoding: "utf8" }));
}

for (let index = 0; index < WARM_UP_COUNT; index++) await timeWasmEm();
const rounds: Timing[][] = [];
while (rounds.length < ROUND_COUNT) rounds.push([await timeWasmEm(), ...timeHmmlearnEm()]);
const bestTimings = rounds[0].map((timing, index) => ({
  ...timing,
  secondsPerIteration: Math.min(...rounds.map((round) => round[index].secondsPerIteration)),
}));
for (const { name, secondsPerIteration } of bestTimings) {
  console.log(`${name}: ${(1000 * secondsPerIteration).toFixed(2)} ms per iteration`);
}

const [wasmTiming, ...hmmlearnTimings] = bestTimings;
const maxError = Math.max(
  ...hmmlearnTimings.flatMap(({ tables }) => tables.map((value, index) => Math.abs(value - wasmTiming.tables[index]))),
);
assert.ok(maxError < TOLERANCE, `the fitted probabilities differ by ${maxError}`);
console.log(
  `After ${ITERATION_COUNT} iterations the fitted probabilities differ by at most ${maxError.toExponential(1)}.`,
);
const speedUp =
  Math.min(...hmmlearnTimings.map((timing) => timing.secondsPerIteration)) / wasmTiming.secondsPerIteration;
console.log(`${speedUp.toFixed(1)} times as fast as hmmlearn's faster implementation.`);
