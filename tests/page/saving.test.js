import { expect, test } from "./support/fixtures.js";
import { createDrawingsFile, TWO_DRAWINGS_LINK } from "./support/inputs.js";

test("a saved run restores its controls and link, and continues to the same bits", async ({ app, secondApp }) => {
  const link = "#/sinusoids?frequency=3&seed=4&units=12";
  await app.open("#/sinusoids?seed=4&units=12");
  await app.takeSteps(1);
  await app.getSlider("Frequency").fill("3");
  await app.expectHash(link);
  const file = await app.saveRun();
  const score = await app.readScore();
  expect(file.name).toBe("sinusoids-seed4.safetensors");
  await app.train();

  await secondApp.open("#/shift");
  await secondApp.openRun(file);
  await secondApp.expectHash(link);
  expect(await secondApp.readResult()).toEqual({ score, step: 1 });
  await expect(secondApp.getNumberInput("Hidden units")).toHaveValue("12");
  await secondApp.train();
  expect(await secondApp.readRunBytes()).toBe(await app.readRunBytes());
});

test("a saved run includes the user's data, which persists through Reset", async ({ app, page }) => {
  const drawing = app.getButton("stripes");
  await app.open(TWO_DRAWINGS_LINK);
  await app.fileInput.setInputFiles(createDrawingsFile("mine.txt"));
  await expect(drawing).toBeVisible();
  const file = await app.saveRun();
  await app.getButton("Remove mine.txt").click();
  await expect(drawing).not.toBeAttached();

  await app.openRun(file);
  await expect(page.getByText(`from ${file.name}`)).toBeVisible();
  await app.reset();
  await expect(drawing).toBeVisible();
});

test("a truncated, corrupted or newer file is rejected with the reason, and the run is kept", async ({ app }) => {
  await app.open("#/sinusoids");
  await app.train();
  const { buffer, mimeType } = await app.saveRun();
  const newerText = buffer.toString("latin1").replace(/(format\\":)\d/, "$19");
  for (const [name, bytes, reason] of [
    ["truncated", buffer.subarray(0, -9), "it is truncated"],
    ["empty", Buffer.alloc(0), "not a safetensors file"],
    ["corrupted", buffer.map((byte, index) => (index === buffer.length - 9 ? byte ^ 1 : byte)), "altered since"],
    ["newer", Buffer.from(newerText, "latin1"), "from a newer version"],
  ]) {
    await app.openRun({ name, mimeType, buffer: bytes });
    await expect(app.alert.getByText(new RegExp(`^${name} was not opened.*${reason}`))).toBeVisible();
  }
  expect(await app.readRunBytes()).toBe(buffer.toString("base64"));
  await app.expectWorkerCount(1);
});
