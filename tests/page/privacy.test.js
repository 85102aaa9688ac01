// A user's file is what is trained on, and is stored no longer than stated.
import { expect, test } from "./support/fixtures.js";
import { createTextFile, createTwoColumnCsv } from "./support/inputs.js";

const MISSING_FILE_REQUEST = "for a file that this browser does not have";
const DAY_MS = 24 * 3600 * 1000;

/** Returns the number of IndexedDB entries, files or checkpoints, that contain `text`. */
const countEntriesContaining = (page, text) =>
  page.evaluate(async (text) => {
    const waitForResult = (request) => new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
    const database = await waitForResult(indexedDB.open(`coherence-playground ${location.pathname}`));
    const values = await waitForResult(database.transaction("work").objectStore("work").getAll());
    database.close();
    const toText = (value) => (value instanceof Uint8Array ? new TextDecoder().decode(value) : JSON.stringify(value));
    return values.filter((value) => toText(value).includes(text)).length;
  }, text);

const expectEntryCount = (page, expected) => expect.poll(() => countEntriesContaining(page, "secret")).toBe(expected);

async function loadTable(app, name) {
  await app.fileInput.setInputFiles(createTextFile(name, createTwoColumnCsv().replace("p,q", "secret,q")));
  await expect(app.getButton(`Remove ${name}`)).toBeVisible();
  await app.waitForReady();
}

test("Remove deletes every stored copy of the user's data, and Undo restores it", async ({ app, page }) => {
  await app.open("#/senses");
  await loadTable(app, "first.csv");
  await app.takeSteps(1);
  await expectEntryCount(page, 2);
  await loadTable(app, "second.csv");
  await app.takeSteps(1);
  await expectEntryCount(page, 4);
  await app.reload();
  await app.takeSteps(1);
  await app.getButton("Remove second.csv").click();
  await expectEntryCount(page, 0);

  await app.getButton("Undo the last change").click();
  await app.expectStep(2);
  await app.reload();
  await expect(app.getButton("Remove second.csv")).toBeVisible();
  expect(await app.readStep()).toBe(2);
});

test("any visit deletes files older than 14 days, and the page then asks for the file", async ({ app, page }) => {
  await app.open("#/senses");
  await loadTable(app, "mine.csv");
  await page.clock.setFixedTime(Date.now() + 13 * DAY_MS);
  await app.takeSteps(1);
  await expectEntryCount(page, 2);
  await page.clock.setFixedTime(Date.now() + 15 * DAY_MS);
  await app.open("?embed#/");
  await expectEntryCount(page, 0);

  await app.open("./#/senses");
  await expect(page.getByText(MISSING_FILE_REQUEST)).toBeVisible();
  await expect(app.score).not.toBeAttached();
  await app.getButton("Use the built-in data").click();
  await expect(app.getPanel("senseA")).toBeVisible();
});

test("a link shared with a table asks for it, and exports need training", async ({ app, page, secondApp }) => {
  await page.addInitScript(() => delete Navigator.prototype.clipboard);
  await app.open("#/senses");
  await loadTable(app, "mine.csv");
  await app.getButton("Share").click();
  await secondApp.open(await page.getByLabel("Copy this link").inputValue());
  await expect(secondApp.inputColumn).toContainText(MISSING_FILE_REQUEST);
  await secondApp.getButton("Train").click();
  await expect(secondApp.alert).toContainText("nothing to train on yet");
  await expect(secondApp.score).not.toBeAttached();

  await loadTable(secondApp, "mine.csv");
  await expect(secondApp.getButton("Download the features")).toBeDisabled();
  await secondApp.takeSteps(1);
  await expect(secondApp.getButton("Download the features")).toBeEnabled();
});
