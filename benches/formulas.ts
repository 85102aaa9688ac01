// node benches/formulas.ts [cpu|gpu] [ROUND_COUNT] [QUERY]: the CPU time of training `stereogram` with each built-in
// objective and with the same objective typed as its formula, as the minimum over alternating rounds.
import { importBundle } from "../scripts/build/library.ts";
import { formatTable } from "../scripts/docs/markdown.ts";
import type { BackendChoice } from "../www/client/index.ts";

const [backend = "cpu", roundCount = "20", query = ""] = process.argv.slice(2);
const { createRun } = await importBundle("index");
const engine = await (await importBundle("engine")).loadEngine();

/** Returns the milliseconds of training, including the evaluations for the charts. */
async function timeTraining(settings: Record<string, string>): Promise<number> {
  const run = await createRun("stereogram", settings, { backend: backend as BackendChoice });
  const startUsage = process.cpuUsage();
  await run.train();
  const { user, system } = process.cpuUsage(startUsage);
  const { kind, reason } = (await run.snapshot()).backend;
  run.dispose();
  if (kind !== backend) throw new Error(`The run used the ${kind} back end: ${reason}.`);
  return (user + system) / 1000;
}

const rows = [];
for (const objective of ["modelTwo", "modelOne", "logDeterminant"]) {
  const settings = { ...Object.fromEntries(new URLSearchParams(query)), objective };
  const [{ text: formula }] = (await engine.buildFormulaReference("stereogram", settings, "formula")).templates;
  let [builtInMs, typedMs] = [Infinity, Infinity];
  for (let round = 0; round < Number(roundCount); round++) {
    builtInMs = Math.min(builtInMs, await timeTraining(settings));
    typedMs = Math.min(typedMs, await timeTraining({ ...settings, formula }));
  }
  rows.push([objective, builtInMs.toFixed(0), typedMs.toFixed(0), (typedMs / builtInMs).toFixed(2)]);
}
console.log(formatTable(["Objective", "Built in (ms)", "Typed (ms)", "Ratio"], rows));
