// node benches/soak.ts [MINUTES] [RESET_COUNT] [LINK]: trains on the built site, then resets repeatedly, and fails if
// memory use grows. The timeline's checkpoints take some 10 MB before they reach their limit, so use 2 minutes or more.
import { execFileSync } from "node:child_process";
import { rebuildIfStale } from "../scripts/build/index.ts";
import { SITE_DIRECTORY } from "../scripts/build/paths.ts";
import { launchChromium } from "../scripts/chromium.ts";
import { startStaticServer } from "../scripts/server.ts";
import { clickButton, LAPTOP_VIEWPORT, resetRun, selectSpeed, waitForReady } from "./site.ts";

const SAMPLES_PER_PHASE = 10;
/** The minimum fraction of the training phase in which the run must be training. */
const MIN_BUSY_FRACTION = 0.9;
/** The maximum growth of each peak from the first half of a phase to the second. The process's size is noisy. */
const MAX_GROWTH = { heapMb: 2, processMb: 40, nodeCount: 200, listenerCount: 20, workerCount: 0 };
type Quantity = keyof typeof MAX_GROWTH;
type Sample = Record<Quantity | "step", number>;

const [minutes = "10", resetCount = "200", link = "#/stereogram"] = process.argv.slice(2);

await rebuildIfStale();
await using server = await startStaticServer(SITE_DIRECTORY);
await using browser = await launchChromium();
const page = await browser.newPage({ viewport: LAPTOP_VIEWPORT });
const pageDevtools = await page.context().newCDPSession(page);
const browserDevtools = await browser.newBrowserCDPSession();
const failures: string[] = [];
page.on("pageerror", ({ message }) => failures.push(message));

/** The renderer process holds the page's workers, so `processMb` includes their wasm memory. */
async function takeSample(): Promise<Sample> {
  await pageDevtools.send("HeapProfiler.collectGarbage");
  const { usedSize } = await pageDevtools.send("Runtime.getHeapUsage");
  const { nodes, jsEventListeners } = await pageDevtools.send("Memory.getDOMCounters");
  const { processInfo } = await browserDevtools.send("SystemInfo.getProcessInfo");
  const rendererIds = processInfo.filter(({ type }) => type === "renderer").map(({ id }) => id);
  const psOutput = execFileSync("ps", ["-o", "rss=", "-p", rendererIds.join()], { encoding: "utf8" });
  return {
    step: await page.getByRole("progressbar").evaluate((bar: HTMLProgressElement) => bar.value),
    heapMb: Number((usedSize / 1e6).toFixed(1)),
    processMb: Math.round(Math.max(...psOutput.trim().split(/\s+/).map(Number)) / 1e3),
    nodeCount: nodes,
    listenerCount: jsEventListeners,
    workerCount: page.workers().length,
  };
}

/** Takes a sample after each of `SAMPLES_PER_PHASE` calls of `action`, and adds any excess growth to `failures`. */
async function runPhase(phaseName: string, action: () => Promise<void>): Promise<Sample[]> {
  const samples: Sample[] = [];
  while (samples.length < SAMPLES_PER_PHASE) {
    await action();
    samples.push(await takeSample());
  }
  console.log(phaseName);
  console.table(samples);
  for (const quantity of Object.keys(MAX_GROWTH) as Quantity[]) {
    const values = samples.map((sample) => sample[quantity]);
    const earlyPeak = Math.max(...values.slice(0, SAMPLES_PER_PHASE / 2));
    const latePeak = Math.max(...values.slice(SAMPLES_PER_PHASE / 2));
    const hasGrown = latePeak - earlyPeak > MAX_GROWTH[quantity];
    const summary = `${quantity} peaked at ${earlyPeak} and then at ${latePeak}, and may grow by ${MAX_GROWTH[quantity]}`;
    console.log(`  ${hasGrown ? "GREW" : "flat"}: ${summary}`);
    if (hasGrown) failures.push(`${phaseName}: ${summary}`);
  }
  failures.push(...(await page.getByRole("alert").allTextContents()));
  return samples;
}

/**
 * Runs in the page. Clicks Train whenever the run stops, as it does at the end of each repeat of its schedule. Returns
 * a function that ends this, and gives the fraction of the time that was spent training.
 */
function startContinuousTraining(): () => number {
  const startTime = performance.now();
  const button = document.querySelector("button.train") as HTMLButtonElement;
  let idleMs = 0;
  let idleStartTime: number | undefined;
  const endIdlePeriod = () => {
    if (idleStartTime !== undefined) idleMs += performance.now() - idleStartTime;
    idleStartTime = undefined;
  };
  const restartIfStopped = () => {
    if (button.textContent !== "Train") return endIdlePeriod();
    idleStartTime ??= performance.now();
    button.click();
  };
  const observer = new MutationObserver(restartIfStopped);
  observer.observe(button, { subtree: true, childList: true, characterData: true });
  restartIfStopped();
  return () => {
    observer.disconnect();
    endIdlePeriod();
    return 1 - idleMs / (performance.now() - startTime);
  };
}

await page.goto(server.url + link);
await waitForReady(page);
await selectSpeed(page, "Top");

const stopHandle = await page.evaluateHandle(startContinuousTraining);
const sampleIntervalMs = (60_000 * Number(minutes)) / SAMPLES_PER_PHASE;
const trainingSamples = await runPhase(`${minutes} minutes of training`, () => page.waitForTimeout(sampleIntervalMs));
const busyFraction = await stopHandle.evaluate((stopTraining) => stopTraining());
const stepCounts = trainingSamples.map(({ step }, index) => step - (trainingSamples[index - 1]?.step ?? 0));
const stepRange = `${Math.min(...stepCounts)} to ${Math.max(...stepCounts)}`;
console.log(`  It trained for ${(100 * busyFraction).toFixed(1)}% of the time, at ${stepRange} steps per sample.`);
if (busyFraction < MIN_BUSY_FRACTION || Math.min(...stepCounts) <= 0)
  failures.push("The run did not train continuously.");

await runPhase(`${resetCount} resets`, async () => {
  for (let index = 0; index < Number(resetCount) / SAMPLES_PER_PHASE; index++) {
    await resetRun(page);
    await clickButton(page, "Train");
    await page.waitForFunction(() => Boolean(document.querySelector("progress")?.value));
  }
});

console.log(
  failures.length > 0 ? `FAILED\n${failures.join("\n")}` : "PASSED: memory stayed flat, and there was no error.",
);
process.exitCode = failures.length > 0 ? 1 : 0;
