// The browsers that the tests run in, and their drivers.
import { existsSync, globSync, readFileSync } from "node:fs";
import { findExecutable, tryCommand } from "../shell.ts";
import { createCargoInstaller, createCondaInstaller, defineCachedTool } from "./cache.ts";
import type { Dependency } from "./dependencies.ts";

const findExistingPath = (...paths: (string | undefined)[]) => paths.find((path) => path && existsSync(path));

/** Returns the path of Chromium or Chrome. The environment variable `CHROMIUM` overrides the search. */
export function findChromium(): string | undefined {
  return findExistingPath(
    process.env.CHROMIUM,
    findExecutable("chromium", "chromium-browser", "google-chrome", "chrome"),
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
  );
}

/** Returns the path of Chromium's headless shell, unless the environment variable `CHROMIUM` names a browser. */
export const findHeadlessShell = () =>
  process.env.CHROMIUM ? undefined : findExecutable("chromium-headless-shell", "chrome-headless-shell");

const findFirefox = () => findExistingPath(findExecutable("firefox", "firefox-esr"), "/Applications/Firefox.app");

const canInstallPackages = () => process.getuid?.() === 0 && existsSync("/etc/debian_version");
/** False on derivatives, such as Ubuntu. */
const isDebian = () => /^ID=debian$/m.test(readFileSync("/etc/os-release", "utf8"));

let hasUpdatedAptIndex = false;

function installDebianPackages(packages: string[]): boolean {
  if (!hasUpdatedAptIndex) hasUpdatedAptIndex = tryCommand(["apt-get", "update", "-qq"]);
  return tryCommand(["apt-get", "install", "-y", "-qq", "--no-install-recommends", ...packages], {
    DEBIAN_FRONTEND: "noninteractive",
  });
}

/** Defines a dependency that only the system's package manager supplies. It is installed only as root on Debian. */
function defineSystemPackage(name: string, debianPackages: string[], find: () => unknown): Dependency {
  const aptCommand = `apt-get install ${debianPackages.join(" ")}`;
  const installer = {
    description: `system-wide with ${aptCommand}`,
    install: () => installDebianPackages(debianPackages),
  };
  return {
    name,
    isInstalled: () => Boolean(find()),
    getInstallers: () => (canInstallPackages() ? [installer] : []),
    manualInstructions: `Install it with the system's package manager and put it on PATH. On Debian: sudo ${aptCommand}`,
  };
}

export const CHROMIUM = defineSystemPackage("Chromium or Chrome", ["chromium"], findChromium);
/** It only makes the tests faster, so it counts as present where the package manager cannot supply it. */
export const HEADLESS_SHELL = defineSystemPackage(
  "Chromium's headless shell",
  ["chromium-headless-shell"],
  () => findHeadlessShell() || process.env.CHROMIUM || !canInstallPackages() || !isDebian(),
);
export const CHROMEDRIVER = defineSystemPackage("ChromeDriver", ["chromium-driver"], () =>
  findExecutable("chromedriver"),
);
export const FIREFOX = defineSystemPackage("Firefox", ["firefox-esr"], findFirefox);
export const WEBKIT = defineSystemPackage("WebKitWebDriver", ["webkit2gtk-driver"], () =>
  findExecutable("WebKitWebDriver"),
);
export const XVFB = defineSystemPackage(
  "Xvfb",
  ["xvfb", "xauth"],
  () => findExecutable("xvfb-run") && findExecutable("xauth"),
);

/** On Linux, Firefox's WebGPU runs on Vulkan, and Mesa's lavapipe driver needs no graphics card. */
export const SOFTWARE_VULKAN = defineSystemPackage(
  "Mesa's Vulkan drivers",
  ["mesa-vulkan-drivers"],
  () => process.platform !== "linux" || globSync("/usr/share/vulkan/icd.d/lvp_icd*").length > 0,
);

export const GECKODRIVER = defineCachedTool({
  name: "geckodriver",
  directoryName: "geckodriver",
  isOnPath: () => findExecutable("geckodriver") !== undefined,
  createInstallers: (directory) => [
    createCondaInstaller(directory, ["geckodriver"]),
    createCargoInstaller(directory, ["geckodriver"]),
  ],
  manualInstructions: "Run: cargo install geckodriver",
});
