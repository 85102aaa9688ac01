import type { ComponentChildren } from "preact";
import { useEffect } from "preact/hooks";
import { CopyableText } from "../../ui/CopyableText.tsx";
import { ErrorList } from "../../ui/ErrorList.tsx";
import { Icon } from "../../ui/Icon.tsx";
import { BrandLink } from "../../ui/PageLink.tsx";
import {
  type BenchmarkPlan,
  COLUMN_TITLES,
  type Comparison,
  formatAgreement,
  formatFasterBackend,
  formatReport,
  formatTiming,
  type Workload,
} from "./benchmarkReport.ts";
import { useBenchmark } from "./useBenchmark.ts";
import "./benchmark-page.css";

/** Times the standard workloads on both back ends. `children` are shown under the header. */
export function BenchmarkPage({ children }: { children: ComponentChildren }) {
  const { plan, comparisons, isBusy, errors, runWorkloads, stopTask } = useBenchmark();
  const isRunning = isBusy && !!plan;

  useEffect(() => {
    document.title = "Benchmark · Coherence Playground";
  }, []);

  return (
    <div class="benchmark-page">
      <header>
        <BrandLink />
      </header>
      {children}
      <main>
        <h1>How fast does this machine train?</h1>
        <p class="lead">
          Each workload is the costly part of one training step: a network's objective, and its gradient for every
          weight. It runs on one core of the CPU and then on the GPU, from the same numbers. Nothing is sent anywhere.
        </p>
        <ErrorList messages={errors} />
        {plan ? <AdapterNotice plan={plan} /> : isBusy && <p class="adapter-notice">Looking for a GPU…</p>}
        <div class="benchmark-controls">
          <button type="button" class="train" disabled={isBusy && !plan} onClick={isRunning ? stopTask : runWorkloads}>
            <Icon name={isRunning ? "pause" : "play"} />
            {isRunning ? "Stop" : "Run"}
          </button>
          <p role="status">{plan && describeProgress(plan, comparisons, isRunning)}</p>
        </div>
        {plan && (
          <table>
            <thead>
              <tr>
                {COLUMN_TITLES.map((title) => (
                  <th key={title} scope="col">
                    {title}
                  </th>
                ))}
              </tr>
            </thead>
            <tbody>
              {plan.workloads.map((workload, index) => (
                <tr key={workload.name} class={isRunning && index === comparisons.length ? "running" : ""}>
                  <th scope="row">
                    {workload.name} <small>{workload.description}</small>
                  </th>
                  <ResultCells workload={workload} comparison={comparisons.at(index)} hasGpu={!!plan.adapter} />
                </tr>
              ))}
            </tbody>
          </table>
        )}
        {plan && !isRunning && comparisons.length > 0 && (
          <CopyableText label="Result" text={formatReport(plan, comparisons)} rowCount={comparisons.length + 8} />
        )}
      </main>
    </div>
  );
}

function describeProgress({ workloads, adapter }: BenchmarkPlan, comparisons: Comparison[], isRunning: boolean) {
  const progress = `${comparisons.length} of ${workloads.length}`;
  if (isRunning) return `Running: ${progress} done.`;
  if (comparisons.length === 0) return "Close other busy tabs first.";
  if (comparisons.some(({ gpu }) => gpu?.agreesWithCpu === false)) {
    return "The GPU's results differ from the CPU's. Choose the CPU back end on this machine.";
  }
  if (comparisons.length < workloads.length) return `Stopped after ${progress}.`;
  if (!adapter) return "Finished.";
  return comparisons.every(({ gpu }) => gpu) ? "Finished. The back ends agree." : "Finished, but the GPU failed.";
}

function AdapterNotice({ plan: { adapter, isSoftware, gpuError } }: { plan: BenchmarkPlan }) {
  if (adapter && !isSoftware) {
    return (
      <p class="adapter-notice">
        <b>GPU:</b> {adapter}.
      </p>
    );
  }
  return (
    <p class="adapter-notice warning" role="note">
      <b>{adapter ? "Only a software adapter:" : "No GPU can be used:"}</b>{" "}
      {adapter
        ? `${adapter} emulates a GPU on the CPU. It can check the results, but it takes minutes, and its times say nothing about a real GPU.`
        : `${gpuError}. Only the CPU will be timed.`}
    </p>
  );
}

interface ResultCellsProps {
  workload: Workload;
  comparison?: Comparison;
  hasGpu: boolean;
}

/** Each cell has a value, and under it perhaps a detail. */
function ResultCells({ workload, comparison, hasGpu }: ResultCellsProps) {
  if (!comparison) return <td colSpan={COLUMN_TITLES.length - 1} />;
  const { cpuSeconds, gpu, gpuError } = comparison;
  const gpuCell = gpu ? formatTiming(workload, gpu.seconds) : hasGpu ? ["Failed", gpuError] : ["–"];
  const cells = [
    formatTiming(workload, cpuSeconds),
    gpuCell,
    [formatFasterBackend(comparison)],
    formatAgreement(comparison),
  ];
  return cells.map(([value, detail], index) => (
    <td key={index}>
      {value} <small>{detail}</small>
    </td>
  ));
}
