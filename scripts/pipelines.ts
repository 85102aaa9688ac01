// Runs sequences of a script's steps in parallel, since much of each step can use only one core.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { exitWithError } from "./shell.ts";

interface StepResult {
  /** The step's name and duration. */
  summary: string;
  hasPassed: boolean;
}

/** Runs `node scriptPath stepName`, and prints its buffered output when it exits. */
async function runStep(scriptPath: string, stepName: string): Promise<StepResult> {
  console.log(`== ${stepName} has started`);
  const startTime = performance.now();
  const child = spawn(process.execPath, [scriptPath, stepName], { stdio: ["ignore", "pipe", "pipe"] });
  const outputChunks: Buffer[] = [];
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => outputChunks.push(chunk));
  const [exitCode] = await once(child, "close");
  const summary = `${stepName} (${Math.round((performance.now() - startTime) / 1000)} s)`;
  console.log(`\n== ${summary}\n${Buffer.concat(outputChunks)}`);
  return { summary, hasPassed: exitCode === 0 };
}

/** Runs `stepNames` in order. It continues after a failed step, unless that is `build`, whose output the rest need. */
async function runPipeline(scriptPath: string, stepNames: string[]): Promise<StepResult[]> {
  const results: StepResult[] = [];
  for (const stepName of stepNames) {
    const result = await runStep(scriptPath, stepName);
    results.push(result);
    if (!result.hasPassed && stepName === "build") break;
  }
  return results;
}

/** Runs each list of step names in parallel with the others, prints a summary, and exits if a step failed. */
export async function runPipelines(scriptPath: string, pipelines: string[][]): Promise<void> {
  const results = await Promise.all(pipelines.map((stepNames) => runPipeline(scriptPath, stepNames)));
  const { passed = [], failed } = Object.groupBy(results.flat(), ({ hasPassed }) => (hasPassed ? "passed" : "failed"));
  const formatSummaries = (steps: StepResult[]) => steps.map(({ summary }) => summary).join(", ");
  console.log(`Passed: ${formatSummaries(passed)}`);
  if (failed) exitWithError(`Failed: ${formatSummaries(failed)}`);
}
