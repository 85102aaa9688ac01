// Runs the contenders that are native programs. Each takes a JSON request as its argument and the workload's values on
// its standard input, and prints its first evaluation and the duration of one evaluation in each round, as JSON.
import { execFileSync } from "node:child_process";
import { type Command, PROJECT_ROOT } from "../../scripts/shell.ts";
import { flattenWorkload } from "./flatWorkload.js";
import { type ContenderResult, MIN_ROUND_DURATION_MS, type Workload } from "./workload.ts";

export const NATIVE_COMMAND: Command = ["cargo", "run", "--quiet", "--release", "--example", "peers", "--"];

/** The GFLOP/s of multiply-adds on one core, with 128-bit vectors and with its widest. */
export interface Peaks {
  narrow: number;
  widest: number;
}

function runProgram([program, ...args]: Command, threadCount: number, input?: Float32Array) {
  const env = { ...process.env, RAYON_NUM_THREADS: `${threadCount}`, OMP_NUM_THREADS: `${threadCount}` };
  return JSON.parse(execFileSync(program, args, { cwd: PROJECT_ROOT, env, input, encoding: "utf8" }));
}

export const measurePeaks = (): Peaks => runProgram(NATIVE_COMMAND, 1);

/** An extra first round warms up the caches, and is discarded. */
export function timeProgram(
  command: Command,
  workload: Workload,
  threadCount: number,
  roundCount: number,
): ContenderResult {
  const { inputs, weights, ...sizes } = flattenWorkload(workload);
  const values = new Float32Array(inputs.length + weights.length);
  values.set(inputs);
  values.set(weights, inputs.length);
  const request = { ...sizes, roundCount: roundCount + 1, minRoundDurationMs: MIN_ROUND_DURATION_MS };
  const { durationsMs, ...evaluation } = runProgram([...command, JSON.stringify(request)], threadCount, values);
  return { ...evaluation, durationMs: Math.min(...durationsMs.slice(1)) };
}
