// Operates the built site in Chromium, for the benchmarks of the page.
import type { Page } from "playwright-core";

/** Numeric parameter values by name. */
export type Settings = Record<string, number>;

export const LAPTOP_VIEWPORT = { width: 1366, height: 768 };

/** Waits until the experiment's run has been created. */
export const waitForReady = (page: Page) => page.locator('.playground[aria-busy="false"]').waitFor();

export const clickButton = (page: Page, name: string) => page.getByRole("button", { name, exact: true }).click();

export const selectSpeed = (page: Page, speed: "Normal" | "Top") => page.getByLabel("Speed").selectOption(speed);

export async function resetRun(page: Page): Promise<void> {
  await clickButton(page, "Reset");
  await waitForReady(page);
}
