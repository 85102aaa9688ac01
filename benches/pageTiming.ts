// Measures the built page in Chromium: its training time against the library's, and its responsiveness.
import type { Browser, Page } from "playwright-core";
import { LIBRARY_DIRECTORY, SITE_DIRECTORY } from "../scripts/build/paths.ts";
import { startStaticServer } from "../scripts/server.ts";
import { formatLink } from "../www/common/link.ts";
import { LAPTOP_VIEWPORT, resetRun, type Settings, selectSpeed, waitForReady } from "./site.ts";

/** A duration is the minimum over this many runs, or over as many as start within `TIME_BUDGET_MS`. */
const MAX_RUN_COUNT = 3;
const TIME_BUDGET_MS = 6000;
/** Before it is paused, a run trains for at least this long and shows at least this many progress updates. */
const PAUSE_CONDITIONS = { minDurationMs: 700, minUpdateCount: 2 };
const ACTION_TIMEOUT_MS = 120_000;

export interface Responsiveness {
  /** The main thread's longest task. */
  longestTaskMs: number;
  /** From a click on Pause to the frame that shows it. */
  pauseMs: number;
  /** From the same click to the frame with the step at which training stopped. */
  stopMs: number;
}

export interface PageTiming extends Responsiveness {
  /** `train()` with no callbacks. */
  libraryMs: number;
  /** From a click on Train, at top speed, to the frame with the final score. */
  pageMs: number;
  /** The main thread's CPU time in such a run. */
  mainThreadMs: number;
}

/** An event of Chromium's trace format. Times are in microseconds, and `tdur` is CPU time. */
interface TraceEvent {
  name: string;
  pid: number;
  tid: number;
  ts: number;
  dur?: number;
  tdur?: number;
}

/** Times training through the library and through the page, in turns, and then the page's responsiveness. */
export async function timePage(browser: Browser, id: string, settings: Settings = {}): Promise<PageTiming> {
  await using siteServer = await startStaticServer(SITE_DIRECTORY);
  await using libraryServer = await startStaticServer(LIBRARY_DIRECTORY);
  await using libraryPage = await browser.newPage();
  await using page = await openExperiment(browser, siteServer.url + formatLink(id, settings));
  await libraryPage.goto(`${libraryServer.url}index.js`);
  await selectSpeed(page, "Top");

  let libraryMs = Number.POSITIVE_INFINITY;
  let pageMs = Number.POSITIVE_INFINITY;
  const deadline = performance.now() + TIME_BUDGET_MS;
  for (let runIndex = 0; runIndex < MAX_RUN_COUNT && performance.now() < deadline; runIndex++) {
    libraryMs = Math.min(libraryMs, await libraryPage.evaluate(timeLibraryTraining, { id, settings }));
    pageMs = Math.min(pageMs, await page.evaluate(timePageTraining));
    await resetRun(page);
  }
  const trace = await traceMainThread(browser, page, () => page.evaluate(timePageTraining));
  await resetRun(page);
  const responsiveness = await measureResponsiveness(browser, page);
  const longestTaskMs = Math.max(trace.longestTaskMs, responsiveness.longestTaskMs);
  return { ...responsiveness, libraryMs, pageMs, mainThreadMs: trace.cpuTimeMs, longestTaskMs };
}

/** Measures only the page's responsiveness, so the run need not finish. */
export async function timePause(browser: Browser, id: string, settings: Settings): Promise<Responsiveness> {
  await using siteServer = await startStaticServer(SITE_DIRECTORY);
  await using page = await openExperiment(browser, siteServer.url + formatLink(id, settings));
  return await measureResponsiveness(browser, page);
}

async function openExperiment(browser: Browser, url: string): Promise<Page> {
  const page = await browser.newPage({ viewport: LAPTOP_VIEWPORT, serviceWorkers: "block" });
  page.setDefaultTimeout(ACTION_TIMEOUT_MS);
  await page.addInitScript(installWaitForFrame);
  await page.goto(url);
  await waitForReady(page);
  await page.locator(".lesson h2").first().waitFor();
  return page;
}

/** Trains at normal speed, which renders most often, and pauses. */
async function measureResponsiveness(browser: Browser, page: Page): Promise<Responsiveness> {
  await selectSpeed(page, "Normal");
  const { result, longestTaskMs } = await traceMainThread(browser, page, () =>
    page.evaluate(trainAndPause, PAUSE_CONDITIONS),
  );
  return { ...result, longestTaskMs };
}

/** Runs `action` under Chromium's tracer, and summarises the tasks of `page`'s main thread. */
async function traceMainThread<Result>(browser: Browser, page: Page, action: () => Promise<Result>) {
  await browser.startTracing(page, { categories: ["toplevel", "blink.user_timing"] });
  // The mark identifies the thread and the start time.
  await page.evaluate(() => performance.mark("traceStart"));
  const result = await action();
  const events: TraceEvent[] = JSON.parse(String(await browser.stopTracing())).traceEvents;
  const [mark] = events.filter(({ name }) => name === "traceStart");
  const tasks = events.filter(
    ({ name, pid, tid, ts, dur }) =>
      name.endsWith("::RunTask") && pid === mark.pid && tid === mark.tid && ts > mark.ts && dur,
  );
  return {
    result,
    cpuTimeMs: tasks.reduce((sum, { tdur = 0 }) => sum + tdur / 1000, 0),
    longestTaskMs: tasks.reduce((max, { dur = 0 }) => Math.max(max, dur / 1000), 0),
  };
}

// The functions below are serialised and run in the browser, so they can use nothing from this module's scope.

/** Resolves with the time at which the first frame in which `predicate` holds for the toolbar has been rendered. */
declare function waitForFrame(predicate: () => boolean): Promise<number>;

function installWaitForFrame(): void {
  async function waitForFrame(predicate: () => boolean): Promise<number> {
    const { promise, resolve } = Promise.withResolvers<void>();
    const checkPredicate = () => predicate() && resolve();
    const observer = new MutationObserver(checkPredicate);
    observer.observe(document.querySelector(".toolbar") as Element, {
      subtree: true,
      attributes: true,
      characterData: true,
    });
    checkPredicate();
    await promise;
    observer.disconnect();
    await new Promise(requestAnimationFrame);
    return scheduler.postTask(() => performance.now(), { priority: "user-blocking" });
  }
  Object.assign(globalThis, { waitForFrame });
}

async function timeLibraryTraining({ id, settings }: { id: string; settings: Settings }): Promise<number> {
  const run = await (await import(location.href)).createRun(id, settings);
  const startTime = performance.now();
  await run.train();
  const durationMs = performance.now() - startTime;
  run.dispose();
  return durationMs;
}

async function timePageTraining(): Promise<number> {
  // Lets earlier rendering finish.
  await new Promise((resolve) => setTimeout(resolve, 150));
  const startTime = performance.now();
  document.querySelector<HTMLButtonElement>("button.train")?.click();
  return (await waitForFrame(() => document.querySelector("progress")?.position === 1)) - startTime;
}

async function trainAndPause({ minDurationMs, minUpdateCount }: typeof PAUSE_CONDITIONS) {
  const sleep = (durationMs: number) => new Promise((resolve) => setTimeout(resolve, durationMs));
  const button = document.querySelector("button.train") as HTMLButtonElement;
  const progressBar = document.querySelector("progress") as HTMLProgressElement;
  button.click();
  const minDurationElapsed = sleep(minDurationMs);
  for (let updateCount = 0; updateCount < minUpdateCount; updateCount++) {
    const step = progressBar.value;
    await waitForFrame(() => progressBar.value > step);
  }
  await minDurationElapsed;

  // A real click arrives at a random time, and waits for the task that is then running.
  const delayMs = 40 * Math.random();
  const clickTime = performance.now() + delayMs;
  await sleep(delayMs);
  button.click();
  const pauseMs = (await waitForFrame(() => button.textContent === "Train")) - clickTime;
  const hasStopped = () => progressBar.ariaBusy !== "true";
  return { pauseMs, stopMs: hasStopped() ? pauseMs : (await waitForFrame(hasStopped)) - clickTime };
}
