// Links and browser storage as version 0.2.0 wrote them. tests/library/compatibility.test.js covers the library.
import { readFixture } from "../support/files.js";
import { expect, test } from "./support/fixtures.js";

test("the link options embed, hideLesson, hideControls and hidePanels apply", async ({ app, page }) => {
  const hiddenParts = [
    app.experimentSelect,
    page.locator("#lesson"),
    app.seedInput,
    app.fileInput,
    app.getPanel("objective"),
    app.getPanel("senseA"),
  ];
  await app.open("#/senses");
  for (const part of hiddenParts) await expect(part).toBeVisible();
  await app.open("?embed&hideLesson&hideControls=seed,table&hidePanels=objective,senseA#/senses");
  await expect(app.getPanel("score")).toBeVisible();
  for (const part of hiddenParts) await expect(part).toBeHidden();
});

test.describe("stored state", () => {
  /**
   * A tab's storage after three steps of sinusoids, three of pictionary with a file, and one of senses with a file and
   * then a change of seed. In `database.entries`, `{ base64 }` stands for a `Uint8Array`.
   */
  const { savedAtMs, sessionKey, session, database } = readFixture("release/storage.json");

  /** Runs in the page. */
  async function writeStorage({ sessionKey, session, database }) {
    sessionStorage.setItem(sessionKey, JSON.stringify(session));
    const request = indexedDB.open(database.name);
    request.onupgradeneeded = () => {
      const store = request.result.createObjectStore(database.storeName);
      for (const { key, value } of database.entries) {
        store.put(value.base64 ? Uint8Array.from(atob(value.base64), (byte) => byte.charCodeAt(0)) : value, key);
      }
    };
    await new Promise((resolve) => request.addEventListener("success", resolve));
    request.result.close();
  }

  async function openWithStorage(app, hash, state = session) {
    // Entries expire, so the clock is set to when they were written.
    await app.page.clock.setFixedTime(savedAtMs);
    await app.page.route("**/blank", (route) => route.fulfill({ contentType: "text/html", body: "" }));
    await app.page.goto("blank");
    await app.page.evaluate(writeStorage, { sessionKey, session: state, database });
    await app.open(`./${hash}`);
  }

  /** Returns the session with `changes` to the record of sinusoids. */
  const changeRecord = (changes) => ({
    ...session,
    work: { ...session.work, sinusoids: { ...session.work.sinusoids, ...changes } },
  });

  test("restores the front page's word, and each experiment's link, back end, files and run", async ({ app, page }) => {
    await openWithStorage(app, "#/");
    await expect(page.getByLabel("Word", { exact: true })).toHaveValue("HELLO");

    await app.setHash(session.links.sinusoids);
    await app.expectStep(3);
    await expect(app.backendSelect).toHaveValue("cpu");

    await app.experimentSelect.selectOption("pictionary");
    await app.expectHash(session.links.pictionary);
    await expect(app.getButton("Remove mine.txt")).toBeVisible();
    await expect(app.getButton("stripes")).toBeVisible();
    await app.expectStep(3);

    await app.experimentSelect.selectOption("senses");
    await expect(app.getButton("Remove mine.csv")).toBeVisible();
    await expect(app.seedInput).toHaveValue("2");
    await expect(app.getPanel("columns")).toBeVisible();
    await expect(app.alert).toHaveCount(0);
  });

  test("lists a run that other settings had replaced, and rewinds it to step 0", async ({ app, page }) => {
    await openWithStorage(app, session.links.senses);
    await app.getButton("Tools").click();
    await page.getByRole("link", { name: /at step 1/ }).click();
    await app.expectStep(1);
    await app.expectHash("#/senses?units=2");
    await expect(app.getButton("Remove mine.csv")).toBeVisible();
    await app.getSlider("Rewind").press("Home");
    await expect(page.getByText("Back at step 0")).toBeVisible();
  });

  test("loads the checkpoint from the database", async ({ app }) => {
    // Training again from the seed would stop at step 1.
    await openWithStorage(app, session.links.sinusoids, changeRecord({ step: 1 }));
    expect(await app.readStep()).toBe(3);
  });

  test("trains from the checkpoint to the stored step", async ({ app }) => {
    await openWithStorage(app, session.links.sinusoids, changeRecord({ step: 5 }));
    expect(await app.readStep()).toBe(5);
  });
});
