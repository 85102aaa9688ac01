// The benchmark's results, as table cells and as text to copy.

import { version } from "../../../package.json";
import { moduleCache } from "../../client/modules.ts";
import type { OperationResponse } from "../../client/operations.ts";

export type BenchmarkPlan = OperationResponse<"planBenchmark">;
export type Workload = BenchmarkPlan["workloads"][number];
export type Comparison = OperationResponse<"compareBackends">;

export const COLUMN_TITLES = ["Workload", "CPU", "GPU", "Faster", "Results"];

const roundSignificant = (value: number, digitCount: number) => Number(value.toPrecision(digitCount));

/** Returns the duration of one evaluation, and the speed. A multiply-add is two floating-point operations. */
export function formatTiming({ multiplyAddCount }: Workload, seconds: number): [duration: string, speed: string] {
  const gigaflops = (2e-9 * multiplyAddCount) / seconds;
  return [`${roundSignificant(1000 * seconds, 3)} ms`, `${roundSignificant(gigaflops, 2)} GFLOP/s`];
}

/** Names the faster back end and its speed-up. */
export function formatFasterBackend({ cpuSeconds, gpu }: Comparison): string {
  if (!gpu) return "–";
  const [name, speedUp] =
    gpu.seconds < cpuSeconds ? ["GPU", cpuSeconds / gpu.seconds] : ["CPU", gpu.seconds / cpuSeconds];
  return `${name}, ${roundSignificant(speedUp, 2)}×`;
}

/** Says whether the back ends agree, and gives the relative error. */
export function formatAgreement({ gpu }: Comparison): [verdict: string, detail?: string] {
  if (!gpu) return ["–"];
  return [gpu.agreesWithCpu ? "Agree" : "Differ", `error ${gpu.relativeError.toExponential(0)}`];
}

/** Describes the adapter, or why there is none. */
function describeAdapter({ adapter, isSoftware, gpuError }: BenchmarkPlan): string {
  if (!adapter) return `none (${gpuError})`;
  return isSoftware ? `${adapter} (emulated in software)` : adapter;
}

/** Returns Markdown with the machine and the `comparisons` of the plan's first workloads. */
export function formatReport(plan: BenchmarkPlan, comparisons: Comparison[]): string {
  const rows = comparisons.map((comparison, index) => {
    const workload = plan.workloads[index];
    const { cpuSeconds, gpu, gpuError } = comparison;
    const gpuCell = gpu ? formatTiming(workload, gpu.seconds).join(", ") : plan.adapter ? `failed: ${gpuError}` : "–";
    const cpuCell = formatTiming(workload, cpuSeconds).join(", ");
    return [workload.name, cpuCell, gpuCell, formatFasterBackend(comparison), formatAgreement(comparison).join(", ")];
  });
  return [
    `Coherence Playground ${version}: one evaluation of Imax and its gradient`,
    `- Browser: ${navigator.userAgent}`,
    `- CPU: 1 of ${navigator.hardwareConcurrency} threads, with ${moduleCache.variant === "relaxed" ? "relaxed " : ""}SIMD`,
    `- GPU: ${describeAdapter(plan)}`,
    "",
    ...[COLUMN_TITLES, COLUMN_TITLES.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`),
  ].join("\n");
}
