// Unit tests, which need no browser.
import { expect, test } from "@playwright/test";
import { Timeline } from "../../www/state/timeline.ts";

test("large snapshots are subsampled to 32 MB, keeping the first and the last", () => {
  for (const megabyte of [new Uint8Array(1e6), Array(125_000).fill(0.5)]) {
    const timeline = new Timeline();
    for (let step = 0; step <= 1000; step++) timeline.addSnapshot({ step, total: 1000, panels: [{ megabyte }] }, {});
    const { steps } = timeline;
    expect([steps.length, steps[0], steps.at(-1)]).toEqual([31, 0, 1000]);
    const gaps = steps.slice(1).map((step, index) => step - steps[index]);
    expect(Math.max(...gaps)).toBeLessThan(150);
  }
});

test("skipped steps get entries whose snapshots are filled in later", () => {
  const timeline = new Timeline();
  for (const step of [0, 30, 37]) timeline.addSnapshot({ step, total: 400 }, { step });
  expect(timeline.steps).toEqual([0, 1, 4, 9, 16, 25, 30, 37]);
  expect([timeline.findFirstPlaceholder().step, timeline.findFirstPlaceholder().values]).toEqual([1, { step: 30 }]);
  timeline.fillPlaceholder({ step: 1 });
  expect([timeline.findPastEntryAtStep(1).snapshot, timeline.findFirstPlaceholder().step]).toEqual([{ step: 1 }, 4]);
  timeline.removePlaceholders();
  expect(timeline.steps).toEqual([0, 1, 30, 37]);
});
