// A browser worker that holds one contender, and times it on request.
import { expose } from "comlink";
import { type Contender, type Device, type Evaluation, generateWorkload, type WorkloadSize } from "./workload.ts";

let evaluate: () => Promise<Evaluation>;

const commands = {
  /** Imports the contender at `moduleUrl`, and returns its first evaluation. */
  async loadContender(moduleUrl: string, size: WorkloadSize, device: Device) {
    const contender: Contender = await import(moduleUrl);
    evaluate = await contender.prepare(generateWorkload(size), device);
    const { objective, gradient } = await evaluate();
    return { objective, gradient: Array.from(gradient) };
  },

  /** Evaluates repeatedly for at least `minDurationMs`, and returns the mean milliseconds per evaluation. */
  async timeEvaluations(minDurationMs: number) {
    const startTime = performance.now();
    let evaluationCount = 0;
    do {
      await evaluate();
      evaluationCount++;
    } while (performance.now() - startTime < minDurationMs);
    return (performance.now() - startTime) / evaluationCount;
  },
};

export type WorkerCommands = typeof commands;

expose(commands);
