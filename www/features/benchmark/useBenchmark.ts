import { useEffect, useRef, useState } from "preact/hooks";
import { OperationWorker } from "../../client/operationWorker.ts";
import { formatError } from "../../common/errors.ts";
import type { BenchmarkPlan, Comparison } from "./benchmarkReport.ts";

/** Fetches the benchmark's plan, and runs its workloads on request. Each task has a worker, which stopping terminates. */
export function useBenchmark() {
  const [plan, setPlan] = useState<BenchmarkPlan>();
  /** Those of the plan's first workloads. */
  const [comparisons, setComparisons] = useState<Comparison[]>([]);
  const [isBusy, setIsBusy] = useState(true);
  const [errors, setErrors] = useState<string[]>([]);
  const workerRef = useRef<OperationWorker>(undefined);

  function stopTask() {
    workerRef.current?.terminate();
    workerRef.current = undefined;
    setIsBusy(false);
  }

  async function runTask(task: (worker: OperationWorker) => Promise<void>) {
    const worker = new OperationWorker();
    workerRef.current = worker;
    setIsBusy(true);
    setErrors([]);
    // A task that has been stopped rejects, which is no error.
    await task(worker).catch((error) => workerRef.current === worker && setErrors([formatError(error)]));
    if (workerRef.current === worker) stopTask();
  }

  async function loadPlan(worker: OperationWorker) {
    const newPlan = await worker.runOperation("planBenchmark", {});
    setPlan(newPlan);
    return newPlan;
  }

  const runWorkloads = () =>
    runTask(async (worker) => {
      setComparisons([]);
      for (const { name } of (plan ?? (await loadPlan(worker))).workloads) {
        const comparison = await worker.runOperation("compareBackends", { workload: name });
        setComparisons((earlierComparisons) => [...earlierComparisons, comparison]);
      }
    });

  useEffect(() => {
    runTask(async (worker) => void (await loadPlan(worker)));
    return stopTask;
  }, []);

  return { plan, comparisons, isBusy, errors, runWorkloads, stopTask };
}
