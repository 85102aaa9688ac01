import { clamp } from "../common/math.ts";
import type { CoreRun, Metrics, Snapshot } from "./wasm/bindings/core.js";

export interface TrainRequest {
  /** The number of steps to take. By default, the rest of the schedule. */
  stepCount?: number;
  /** The duration of a whole schedule, or null for no rate limit. */
  paceSeconds: number | null;
  /** Training then waits until each update has been handled, so that the caller can stop it at that step. */
  reportsMetrics: boolean;
  reportsSnapshots: boolean;
}

export interface ProgressUpdate {
  metrics: Metrics;
  snapshot?: Snapshot;
  /** The snapshot's `notice`. A final update has it even without a snapshot. */
  warning?: string;
  /** Steps have been taken since the previous update. */
  hasProgressed: boolean;
  isFinal: boolean;
}

/** Runs `call` once every earlier call on the run has settled. */
export type EnqueueCall = <T>(call: (run: CoreRun) => T | Promise<T>) => Promise<T>;

/** Target duration of one chunk of steps on the CPU. */
const CPU_CHUNK_DURATION_MS = 10;
/** On a GPU it is `latencyFactor` times the shortest chunk's, to amortise a read-back, which takes 100 ms in Firefox. */
const GPU_CHUNK_DURATION = { minMs: 50, maxMs: 250, latencyFactor: 2.5 };
/** A step that takes longer is checked for a stop at this interval, and is abandoned if there is one. */
const STOP_CHECK_INTERVAL_MS = 20;
/** The interval between updates: at least `minMs`, and `costFactor` times as long as the last one took to compute. */
const REPORT_INTERVAL = {
  paced: { minMs: 35, costFactor: 1 },
  /** The run is too slow for its pace, so each update delays its end. */
  lagging: { minMs: 35, costFactor: 6 },
  unpaced: { minMs: 150, costFactor: 20 },
};
/** Limits that interval, so that progress stays visible however costly an update is. */
const MAX_REPORT_INTERVAL_MS = 2000;
/** An unpaced run sends no update in its last chunks, since rendering it would only delay the final one. */
const UNREPORTED_FINAL_CHUNK_COUNT = 5;
/** Minimum number of updates per schedule if `reportsMetrics` is set, however fast training is. */
const MIN_REPORT_COUNT = 20;
/** The most delay that a run which fell behind its pace catches up on. */
const MAX_LAG_MS = 2 * GPU_CHUNK_DURATION.maxMs;

/**
 * Carries out one `TrainRequest`, in the core's thread. It trains in short chunks, continues while the caller renders
 * an update, and can be stopped between any two chunks, or within a slow step.
 */
export class TrainingLoop {
  paceSeconds: number | null;
  readonly #request: TrainRequest;
  readonly #enqueueCall: EnqueueCall;
  #isStopped = false;
  #isCancelled = false;
  /** The loop's promise, set once it has resolved or rejected. */
  #settledLoop?: Promise<void>;
  /** Resumes a pending `waitForUpdate`. */
  #resumeCaller?: () => void;
  /** Resumes the loop from `#suspendLoop`. */
  #resumeLoop?: () => void;
  #chunkStepCount = 1;
  #shortestChunkMs = Number.POSITIVE_INFINITY;
  /** Assumed until a step has been timed. */
  #isStepSlow = true;
  /** A token bucket: the steps that the pace allows and that have not been taken. */
  #stepBudget = 0;
  #budgetTimeMs = performance.now();
  /** The budget is full, so the run takes fewer steps than the pace allows. */
  #isLagging = false;
  #hasProgressed = false;
  #lastReport = { endTimeMs: performance.now(), durationMs: 0 };

  /** Starts training at once. */
  constructor(request: TrainRequest, enqueueCall: EnqueueCall) {
    this.paceSeconds = request.paceSeconds;
    this.#request = request;
    this.#enqueueCall = enqueueCall;
    const loop = this.#runLoop();
    const onSettled = () => {
      this.#settledLoop = loop;
      this.#resumeCaller?.();
    };
    loop.then(onSettled, onSettled);
  }

  /**
   * Waits until an update is due or training has ended. Updates are computed on request, so a slow caller gets fewer.
   */
  async waitForUpdate(): Promise<ProgressUpdate> {
    this.#resumeLoop?.();
    if (!this.#settledLoop) await new Promise<void>((resolve) => (this.#resumeCaller = resolve));
    const settledLoop = this.#settledLoop;
    // Rethrows the loop's error, if any.
    await settledLoop;
    return this.#enqueueCall((run) => this.#computeUpdate(run, settledLoop !== undefined));
  }

  stop(): void {
    this.#isStopped = true;
    this.#resumeLoop?.();
  }

  /** Stops, and rejects a pending `waitForUpdate` instead of computing its update. */
  cancel(): void {
    this.#isCancelled = true;
    this.stop();
  }

  async #runLoop(): Promise<void> {
    const { stepCount, reportsMetrics } = this.#request;
    let { step, totalSteps } = await this.#enqueueCall((run) => ({ step: run.step(), totalSteps: run.total() }));
    const endStep = stepCount === undefined ? totalSteps : step + stepCount;
    const maxStepsPerReport = reportsMetrics ? Math.ceil(totalSteps / MIN_REPORT_COUNT) : Number.POSITIVE_INFINITY;
    let reportDeadlineStep = step + maxStepsPerReport;
    while (step < endStep && !this.#isStopped) {
      const maxStepCount = Math.min(this.#chunkStepCount, endStep - step, reportDeadlineStep - step);
      const allowedStepCount = this.#consumeStepBudget(maxStepCount, totalSteps);
      if (allowedStepCount > 0) await this.#enqueueCall((run) => this.#trainChunk(run, allowedStepCount));
      step += allowedStepCount;
      if (step === endStep) break;

      const canReport = this.#hasProgressed && this.#resumeCaller !== undefined;
      const shouldReport = canReport && (step === reportDeadlineStep || this.#isReportDue(endStep - step));
      if (shouldReport) {
        this.#resumeCaller?.();
        this.#resumeCaller = undefined;
        reportDeadlineStep = step + maxStepsPerReport;
      }
      if (shouldReport && reportsMetrics) await this.#suspendLoop();
      else if (allowedStepCount > 0) await yieldToEventLoop();
      else await this.#suspendLoop(CPU_CHUNK_DURATION_MS);
    }
  }

  /** Returns how many steps, up to `maxStepCount`, the pace allows now, and deducts them from the budget. */
  #consumeStepBudget(maxStepCount: number, totalSteps: number): number {
    const nowMs = performance.now();
    const elapsedMs = nowMs - this.#budgetTimeMs;
    this.#budgetTimeMs = nowMs;
    if (this.paceSeconds === null) return maxStepCount;
    const stepsPerMs = totalSteps / (1000 * this.paceSeconds);
    const maxStepBudget = 1 + MAX_LAG_MS * stepsPerMs;
    this.#stepBudget = Math.min(this.#stepBudget + elapsedMs * stepsPerMs, maxStepBudget);
    this.#isLagging = this.#stepBudget === maxStepBudget;
    const allowedStepCount = Math.min(maxStepCount, Math.floor(this.#stepBudget));
    this.#stepBudget -= allowedStepCount;
    return allowedStepCount;
  }

  /** Takes `stepCount` steps, and sizes the next chunk from their duration. */
  async #trainChunk(run: CoreRun, stepCount: number): Promise<void> {
    if (this.#isStopped) return;
    const startTimeMs = performance.now();
    if (stepCount > 1 || !this.#isStepSlow) await run.advance(stepCount);
    else if (!(await run.trainInterruptibleStep(this.#createStopCheck()))) return;
    const durationMs = performance.now() - startTimeMs;
    this.#shortestChunkMs = Math.min(this.#shortestChunkMs, durationMs);
    const targetMs = run.backend() === "gpu" ? computeGpuChunkDuration(this.#shortestChunkMs) : CPU_CHUNK_DURATION_MS;
    this.#chunkStepCount = resizeChunk(stepCount, durationMs, targetMs);
    this.#isStepSlow = durationMs / stepCount > STOP_CHECK_INTERVAL_MS;
    this.#hasProgressed = true;
  }

  /** Returns a function that tells whether the loop was stopped, and first reads any messages if that is due. */
  #createStopCheck(): () => boolean | Promise<boolean> {
    let deadlineMs = performance.now() + STOP_CHECK_INTERVAL_MS;
    return () => {
      if (performance.now() < deadlineMs) return false;
      deadlineMs = performance.now() + STOP_CHECK_INTERVAL_MS;
      return yieldToEventLoop().then(() => this.#isStopped);
    };
  }

  async #computeUpdate(run: CoreRun, isFinal: boolean): Promise<ProgressUpdate> {
    if (this.#isCancelled) throw new Error("The training loop was cancelled.");
    const startTimeMs = performance.now();
    const hasProgressed = this.#hasProgressed;
    await run.verify().catch((error) => {
      this.stop();
      throw error;
    });
    const snapshot = hasProgressed && this.#request.reportsSnapshots ? await run.snapshot() : undefined;
    const metrics = snapshot?.metrics ?? (await run.metrics());
    let warning = snapshot?.notice;
    if (isFinal && !snapshot) warning = await run.warning();
    this.#hasProgressed = false;
    const endTimeMs = performance.now();
    this.#lastReport = { endTimeMs, durationMs: endTimeMs - startTimeMs };
    return { metrics, snapshot, warning, hasProgressed, isFinal };
  }

  #isReportDue(remainingStepCount: number): boolean {
    if (!this.#request.reportsMetrics && !this.#request.reportsSnapshots) return false;
    const isPaced = this.paceSeconds !== null;
    if (!isPaced && remainingStepCount < UNREPORTED_FINAL_CHUNK_COUNT * this.#chunkStepCount) return false;
    const { minMs, costFactor } = REPORT_INTERVAL[isPaced ? (this.#isLagging ? "lagging" : "paced") : "unpaced"];
    const intervalMs = Math.max(minMs, Math.min(MAX_REPORT_INTERVAL_MS, costFactor * this.#lastReport.durationMs));
    return performance.now() >= this.#lastReport.endTimeMs + intervalMs;
  }

  /** Waits until `#resumeLoop` is called, or until `timeoutMs` has passed if it is given. */
  async #suspendLoop(timeoutMs?: number): Promise<void> {
    if (this.#isStopped) return;
    await new Promise<void>((resolve) => {
      this.#resumeLoop = resolve;
      if (timeoutMs) setTimeout(resolve, timeoutMs);
    });
  }
}

function computeGpuChunkDuration(shortestChunkMs: number): number {
  const { minMs, maxMs, latencyFactor } = GPU_CHUNK_DURATION;
  return clamp(latencyFactor * shortestChunkMs, minMs, maxMs);
}

/** Returns the number of steps that should take `targetMs`, given that `stepCount` steps took `durationMs`. */
export function resizeChunk(stepCount: number, durationMs: number, targetMs: number): number {
  return Math.max(1, Math.floor(stepCount * Math.min(targetMs / durationMs, 4)));
}

/** Lets pending messages be handled. Browsers delay a nested timer by 4 ms, so this posts a message instead. */
export function yieldToEventLoop(): Promise<void> {
  return new Promise((resolve) => {
    if (typeof setImmediate === "function") return void setImmediate(resolve);
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = () => resolve(port1.close());
    port2.postMessage(null);
  });
}
