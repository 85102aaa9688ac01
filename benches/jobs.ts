// node benches/jobs.ts [KIND...]: times a default fit and the encoding of its data, for each kind of data set at two
// sizes, through the library in Node and in Chromium, and through the command line and the page, which read files.
import { execFileSync } from "node:child_process";
import { mkdtempDisposableSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { rebuildIfStale } from "../scripts/build/index.ts";
import { importBundle } from "../scripts/build/library.ts";
import { LIBRARY_DIRECTORY } from "../scripts/build/paths.ts";
import { launchChromium } from "../scripts/chromium.ts";
import { formatTable } from "../scripts/docs/markdown.ts";
import { startStaticServer } from "../scripts/server.ts";
import { type FloatArray, timePageJob } from "./pageJobs.ts";

/** The shape of each array at the smaller size, and the flags of the command `fit`. */
const JOBS = {
  views: { shape: [10_000, 16], arrayCount: 2, flags: [] },
  series: { shape: [10_000, 32], arrayCount: 1, flags: ["--series"] },
  images: { shape: [2000, 28, 28], arrayCount: 1, flags: [] },
  frames: { shape: [500, 32, 32], arrayCount: 1, flags: ["--frames"] },
};
type Kind = keyof typeof JOBS;

interface Job {
  libraryUrl: string;
  kind: Kind;
  shape: number[];
  arrayCount: number;
}

/** Returns the job's duration and its arrays: noisy waves with a slow, shared phase. It also runs in the browser. */
async function runLibraryJob({ libraryUrl, kind, shape, arrayCount }: Job) {
  const rowLength = shape.slice(1).reduce((product, length) => product * length);
  const arrays = Array.from({ length: arrayCount }, () => ({
    shape,
    data: new Float32Array(shape[0] * rowLength).map(
      (_, index) => 0.4 + 0.4 * Math.sin((index % rowLength) + index / rowLength / 20) + 0.2 * Math.random(),
    ),
  }));
  const startTime = performance.now();
  const { fitModel } = await import(libraryUrl);
  const model = await fitModel({ [kind]: arrayCount > 1 ? arrays : arrays[0] }, { backend: "cpu" });
  for (const [view, array] of arrays.entries()) await model.encodeBatch(array, { view });
  model.dispose();
  return { durationMs: performance.now() - startTime, arrays: typeof document === "undefined" ? arrays : [] };
}

async function timeCommand(kind: Kind, arrays: FloatArray[], directory: string): Promise<number> {
  const engine = await (await importBundle("engine")).loadEngine();
  for (const [index, array] of arrays.entries()) {
    const { bytes } = (await engine.runOperation("writeNpy", array)) as { bytes: Uint8Array };
    writeFileSync(join(directory, `${index}.npy`), bytes);
  }
  const args = ["fit", ...arrays.map((_, index) => `${index}.npy`), ...JOBS[kind].flags];
  const startTime = performance.now();
  execFileSync(join(LIBRARY_DIRECTORY, "command.js"), args, { cwd: directory, stdio: "pipe" });
  return performance.now() - startTime;
}

await rebuildIfStale({ allowQuick: false });
await using server = await startStaticServer(LIBRARY_DIRECTORY);
await using browser = await launchChromium();
const page = await browser.newPage();
await page.goto(`${server.url}index.js`);

const rows: string[][] = [];
for (const kind of (process.argv.length > 2 ? process.argv.slice(2) : Object.keys(JOBS)) as Kind[]) {
  for (const factor of [1, 10]) {
    const { shape: smallShape, arrayCount } = JOBS[kind];
    const job = { kind, arrayCount, shape: smallShape.with(0, factor * smallShape[0]) };
    const inNode = await runLibraryJob({ ...job, libraryUrl: pathToFileURL(join(LIBRARY_DIRECTORY, "index.js")).href });
    const inBrowser = await page.evaluate(runLibraryJob, { ...job, libraryUrl: page.url() });
    using directory = mkdtempDisposableSync(join(tmpdir(), "jobs-"));
    const commandMs = await timeCommand(kind, inNode.arrays, directory.path);
    const pageDurationsMs = await timePageJob(browser, kind, inNode.arrays, directory.path);
    const durationsMs = [inNode.durationMs, inBrowser.durationMs, commandMs, ...pageDurationsMs];
    rows.push([`\`${kind}\``, job.shape.join(" x "), ...durationsMs.map((ms) => (ms / 1000).toFixed(1))]);
    console.error(rows.at(-1)?.join("  "));
  }
}
const columns = ["Node", "Chromium", "Command line", "Page: reading", "Page: training"].map((name) => `${name} (s)`);
console.log(formatTable(["Data set", "Shape", ...columns], rows));
