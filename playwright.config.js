// Page tests, which run on the site in dist/.
import { defineConfig } from "@playwright/test";
import { getChromiumLaunchOptions } from "./scripts/chromium.ts";

export default defineConfig({
  testDir: "tests/page",
  globalSetup: "./tests/page/support/globalSetup.js",
  fullyParallel: true,
  // Many tests wait for timers, which would leave a core idle.
  workers: "150%",
  forbidOnly: true,
  retries: 0,
  reporter: "list",
  // The timeouts only end a test that hangs. They are long enough for a heavily loaded machine.
  timeout: 600_000,
  expect: { timeout: 120_000, toPass: { timeout: 120_000 } },
  build: { external: ["**/lib/**"] },
  use: {
    actionTimeout: 120_000,
    viewport: { width: 1366, height: 768 },
    contextOptions: { reducedMotion: "reduce" },
    serviceWorkers: "block",
  },
  projects: [
    { name: "webdriver", testMatch: "engines.test.js" },
    { name: "webgpu", grep: /@gpu-adapter/, use: { launchOptions: getChromiumLaunchOptions("software") } },
    {
      name: "chromium",
      testIgnore: "engines.test.js",
      grepInvert: /@gpu-adapter/,
      use: { launchOptions: getChromiumLaunchOptions() },
    },
  ],
});
