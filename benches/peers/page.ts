// Runs in the browser: times the contenders in turns, each in its own worker.
import { wrap } from "comlink";
import type { WorkerCommands } from "./worker.ts";
import { type ContenderResult, type Device, MIN_ROUND_DURATION_MS, type WorkloadSize } from "./workload.ts";

export interface ComparisonRequest {
  moduleUrls: string[];
  size: WorkloadSize;
  device: Device;
  roundCount: number;
}

/** Returns one result for each of `moduleUrls`. An extra first round warms up the JIT compiler, and is discarded. */
export async function compareContenders(request: ComparisonRequest): Promise<ContenderResult[]> {
  const contenders = [];
  for (const moduleUrl of request.moduleUrls) {
    const worker = new Worker(new URL("./worker.js", import.meta.url), { type: "module" });
    const remote = wrap<WorkerCommands>(worker);
    const evaluation = await remote.loadContender(moduleUrl, request.size, request.device);
    contenders.push({ worker, remote, evaluation, durationsMs: [] as number[] });
  }
  for (let round = 0; round <= request.roundCount; round++) {
    for (const { remote, durationsMs } of contenders)
      durationsMs.push(await remote.timeEvaluations(MIN_ROUND_DURATION_MS));
  }
  for (const { worker } of contenders) worker.terminate();
  return contenders.map(({ evaluation, durationsMs }) => ({
    ...evaluation,
    durationMs: Math.min(...durationsMs.slice(1)),
  }));
}
