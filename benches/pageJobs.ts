// Gives a data set to the built page as the files that a user would have, and times reading and training.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Browser, Page } from "playwright-core";
import { SITE_DIRECTORY } from "../scripts/build/paths.ts";
import { startStaticServer } from "../scripts/server.ts";
import { PROJECT_ROOT } from "../scripts/shell.ts";
import { encodePng } from "../tests/support/png.js";
import { clickButton, LAPTOP_VIEWPORT, selectSpeed, waitForReady } from "./site.ts";

export interface FloatArray {
  data: Float32Array;
  shape: number[];
}

interface PageJob {
  link: string;
  inputLabel: string;
  /** Writes a file or a directory at `path`. `page` has the project's root as its origin. */
  writeInput(path: string, arrays: FloatArray[], page: Page): void | Promise<void>;
}

const TIMEOUT_MS = 600_000;
/** The rate at which the page samples a video. */
const FRAME_RATE = 10;

function writeTable(path: string, arrays: FloatArray[]): void {
  const [rowCount, columnCount] = arrays[0].shape;
  const formatRow = (row: number) =>
    arrays.flatMap(({ data }) =>
      Array.from(data.subarray(row * columnCount, (row + 1) * columnCount), (value) => value.toFixed(4)),
    );
  const header = arrays.flatMap((_, view) => Array.from({ length: columnCount }, (_, index) => "ab"[view] + index));
  writeFileSync(path, [header, ...Array.from({ length: rowCount }, (_, row) => formatRow(row))].join("\n"));
}

const toBytes = (values: Float32Array) => Uint8Array.from(values, (value) => 255 * value);

function writePictures(path: string, [{ data, shape }]: FloatArray[]): void {
  const [imageCount, height, width] = shape;
  mkdirSync(path);
  for (let index = 0; index < imageCount; index++) {
    const pixels = toBytes(data.subarray(index * height * width, (index + 1) * height * width));
    writeFileSync(join(path, `${index}.png`), encodePng(width, height, pixels));
  }
}

async function writeVideo(path: string, [{ data, shape }]: FloatArray[], page: Page): Promise<void> {
  const libraryUrl = "/node_modules/mediabunny/dist/bundles/mediabunny.min.mjs";
  const request = { libraryUrl, shape, frameRate: FRAME_RATE, base64: toBytes(data).toBase64() };
  const base64 = await page.evaluate(async ({ libraryUrl, shape: [frameCount, height, width], frameRate, base64 }) => {
    const mediabunny: typeof import("mediabunny") = await import(libraryUrl);
    const [pixels, target] = [Uint8Array.fromBase64(base64), new mediabunny.BufferTarget()];
    const output = new mediabunny.Output({ format: new mediabunny.WebMOutputFormat(), target });
    const source = new mediabunny.VideoSampleSource({ codec: "vp9", bitrate: 200_000 });
    output.addVideoTrack(source);
    await output.start();
    for (let frame = 0; frame < frameCount; frame++) {
      const rgbx = new Uint8Array(4 * width * height).map((_, index) => pixels[frame * width * height + (index >> 2)]);
      const layout = { format: "RGBX", codedWidth: width, codedHeight: height } as const;
      using sample = new mediabunny.VideoSample(rgbx, { ...layout, timestamp: frame / frameRate });
      await source.add(sample);
    }
    await output.finalize();
    return new Uint8Array(target.buffer as ArrayBuffer).toBase64();
  }, request);
  writeFileSync(path, Uint8Array.fromBase64(base64));
}

const PAGE_JOBS = {
  views: { link: "#/senses", inputLabel: "Your table (CSV)", writeInput: writeTable },
  series: { link: "#/senses?pairNext=true", inputLabel: "Your table (CSV)", writeInput: writeTable },
  images: { link: "#/images", inputLabel: "Choose a directory", writeInput: writePictures },
  frames: { link: "#/video", inputLabel: "Choose video files", writeInput: writeVideo },
} satisfies Record<string, PageJob>;

/** Returns the milliseconds from choosing the input until its run is ready, and from Train to the last step. */
export async function timePageJob(
  browser: Browser,
  kind: keyof typeof PAGE_JOBS,
  arrays: FloatArray[],
  directory: string,
): Promise<[number, number]> {
  const { link, inputLabel, writeInput }: PageJob = PAGE_JOBS[kind];
  await using projectServer = await startStaticServer(PROJECT_ROOT);
  await using siteServer = await startStaticServer(SITE_DIRECTORY);
  await using page = await browser.newPage({ viewport: LAPTOP_VIEWPORT, serviceWorkers: "block" });
  page.setDefaultTimeout(TIMEOUT_MS);
  await page.goto(`${projectServer.url}package.json`);
  await writeInput(join(directory, kind), arrays, page);
  await page.goto(siteServer.url + link);
  await waitForReady(page);
  await selectSpeed(page, "Top");

  const startTime = performance.now();
  await page.getByLabel(inputLabel).setInputFiles(join(directory, kind));
  await page.getByRole("button", { name: new RegExp(`^(Remove|Delete) ${kind}`) }).waitFor();
  await waitForReady(page);
  const readyTime = performance.now();
  await clickButton(page, "Train");
  await page.waitForFunction(() => document.querySelector("progress")?.position === 1);
  return [readyTime - startTime, performance.now() - readyTime];
}
