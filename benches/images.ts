// node benches/images.ts [QUERY] [SEED_COUNT]: the held-out accuracy and the CPU time of `images`, for each seed.
import { importBundle } from "../scripts/build/library.ts";

const [query = "", seedCount = "10"] = process.argv.slice(2);
const { createRun } = await importBundle("index");

for (let seed = 1; seed <= Number(seedCount); seed++) {
  const startUsage = process.cpuUsage();
  const run = await createRun(
    "images",
    { ...Object.fromEntries(new URLSearchParams(query)), seed },
    { backend: "cpu" },
  );
  await run.train();
  const metrics = await run.metrics();
  const { user, system } = process.cpuUsage(startUsage);
  const scores = ["score", "pixels", "probe", "pixelsProbe"].map((key) => `${key} ${metrics[key].toFixed(3)}`);
  console.log(`seed ${seed}: ${scores.join(", ")}, ${((user + system) / 1e6).toFixed(1)} s`);
  run.dispose();
}
