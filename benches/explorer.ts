// node benches/explorer.ts: times the frames of the embedding explorer while 100,000 points are rotated.
import { rebuildIfStale } from "../scripts/build/index.ts";
import { launchChromium } from "../scripts/chromium.ts";
import { startStaticServer } from "../scripts/server.ts";
import { clickButton, LAPTOP_VIEWPORT, selectSpeed } from "./site.ts";

const ROW_COUNT = 100_000;
const FRAME_COUNT = 60;

const rows = Array.from({ length: ROW_COUNT }, () => {
  const angle = 2 * Math.PI * Math.random();
  const waves = [1, 2, 3, 4, 5, 6].map((phase) => Math.cos(angle + phase) + 0.4 * Math.random());
  return waves.map((value) => value.toFixed(3)).join();
});
const buffer = Buffer.from(["a,b,c,d,e,f", ...rows].join("\n"));

await rebuildIfStale({ allowQuick: true });
const [server, browser] = [await startStaticServer("dist"), await launchChromium()];
for (const deviceScaleFactor of [1, 2]) {
  const page = await browser.newPage({ viewport: LAPTOP_VIEWPORT, deviceScaleFactor });
  await page.goto(`${server.url}#/senses?outputs=3&steps=100`);
  await page.getByLabel("Your table (CSV)").setInputFiles({ name: "ring.csv", mimeType: "text/csv", buffer });
  await clickButton(page, "3-D");
  await selectSpeed(page, "Top");
  await clickButton(page, "Train");
  await page.getByText("All 100,000 rows").waitFor();

  // Thread time, unlike the time between frames, does not depend on what else the machine is doing.
  const devtools = await page.context().newCDPSession(page);
  await devtools.send("Performance.enable", { timeDomain: "threadTicks" });
  const readTaskSeconds = async () =>
    (await devtools.send("Performance.getMetrics")).metrics.find(({ name }) => name === "TaskDuration")?.value ??
    Number.NaN;
  const startSeconds = await readTaskSeconds();
  await page.getByRole("application").evaluate(async (canvas, frameCount) => {
    for (let frame = 0; frame < frameCount; frame++) {
      canvas.dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowLeft", shiftKey: true }));
      await new Promise(requestAnimationFrame);
    }
  }, FRAME_COUNT);
  const frameMs = (1000 * ((await readTaskSeconds()) - startSeconds)) / FRAME_COUNT;
  console.log(`Pixel ratio ${deviceScaleFactor}: ${frameMs.toFixed(1)} ms of the main thread for each frame`);
  await page.close();
}
await browser.close();
await server.close();
