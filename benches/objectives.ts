// node benches/objectives.ts [--seeds 1-10] [--query steps=300] [--lanes REGEXP]: the linear probe of each method of
// `objectives`, and of each method without one of its defences, for each seed. The rank and the spread are medians.
import { parseArgs } from "node:util";
import { importBundle } from "../scripts/build/library.ts";
import { computeMedian } from "../scripts/statistics.ts";

const SLOT_COUNT = 4;

const { values: options } = parseArgs({
  options: {
    seeds: { type: "string", default: "1-10" },
    query: { type: "string", default: "" },
    lanes: { type: "string", default: "" },
  },
});
const [firstSeed, lastSeed = firstSeed] = options.seeds.split("-").map(Number);
const { createRun, experiments } = await importBundle("index");

interface Lane {
  name: string;
  method: string;
  /** The key of the switch that is off, without its slot's number. */
  defence?: string;
}

/** Lists each method, followed by its ablations, from the parameters of the first slot. */
async function listLanes(): Promise<Lane[]> {
  const params = (await experiments()).flatMap(({ id, params }) => (id === "objectives" ? params : []));
  const methods = params.flatMap((param) => (param.name === "method1" && "choices" in param ? param.choices : []));
  return methods
    .filter((method) => method !== "none")
    .flatMap((method) => {
      const defences = params
        .filter(({ conditions }) =>
          conditions.some(({ name, values }) => name === "method1" && values.includes(method)),
        )
        .map(({ name }) => name.slice(0, -1));
      return [
        { name: method, method },
        ...defences.map((defence) => ({ name: `${method} -${defence}`, method, defence })),
      ];
    });
}

/** Returns the final metrics of a race of `lanes`. */
async function runRace(lanes: Lane[], seed: number) {
  const values = new URLSearchParams(`${options.query}&seed=${seed}`);
  for (let slot = 1; slot <= SLOT_COUNT; slot++) {
    const lane = lanes.at(slot - 1);
    values.set(`method${slot}`, lane?.method ?? "none");
    if (lane?.defence) values.set(`${lane.defence}${slot}`, "false");
  }
  const run = await createRun("objectives", values, { backend: "cpu" });
  return run.train().finally(() => run.dispose());
}

const lanes = (await listLanes()).filter(({ name }) => new RegExp(options.lanes).test(name));
for (let start = 0; start < lanes.length; start += SLOT_COUNT) {
  const race = lanes.slice(start, start + SLOT_COUNT);
  const results: Record<string, number>[] = [];
  const startTimeMs = performance.now();
  for (let seed = firstSeed; seed <= lastSeed; seed++) results.push(await runRace(race, seed));
  const formatRow = (name: string, key: string) =>
    `${name.padEnd(26)}${results.map((metrics) => metrics[key].toFixed(3)).join(" ")}`;
  if (start === 0) console.log(formatRow("pixels", "pixelsProbe"));
  for (const [index, { name }] of race.entries()) {
    const [rank, spread] = ["rank", "spread"].map((key) =>
      computeMedian(results.map((each) => each[key + (index + 1)])),
    );
    console.log(`${formatRow(name, `probe${index + 1}`)}   rank ${rank.toFixed(1)}, spread ${spread.toFixed(3)}`);
  }
  console.log(`(${((performance.now() - startTimeMs) / 1000 / results.length).toFixed(1)} s for each race)`);
}
