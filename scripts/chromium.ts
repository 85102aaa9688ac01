// Starts the system's Chromium under Playwright.
import type { Browser, LaunchOptions } from "playwright-core";
import webdriverConfig from "../webdriver.json" with { type: "json" };
import { findChromium, findHeadlessShell } from "./setup/browsers.ts";

/** The WebGPU adapter that pages get. With "none", `requestAdapter` gives null. */
export type GpuMode = "none" | "software" | "hardware";

const SOFTWARE_GPU_FLAGS = webdriverConfig["goog:chromeOptions"].args;
const COMMON_FLAGS = SOFTWARE_GPU_FLAGS.filter((flag) => !flag.includes("webgpu"));
const VULKAN_FLAGS = process.platform === "linux" ? ["--enable-features=Vulkan", "--use-angle=vulkan"] : [];

const FLAGS: Record<GpuMode, string[]> = {
  none: [...COMMON_FLAGS, "--disable-gpu"],
  software: SOFTWARE_GPU_FLAGS,
  // Headless Chromium uses a hardware GPU only when told to.
  hardware: [...COMMON_FLAGS, "--enable-gpu", "--enable-unsafe-webgpu", "--ignore-gpu-blocklist", ...VULKAN_FLAGS],
};

export function getChromiumLaunchOptions(gpuMode: GpuMode = "none"): LaunchOptions {
  // The headless shell creates no browser interface for each context, and so takes far less CPU time.
  const headlessShellPath = gpuMode === "none" ? findHeadlessShell() : undefined;
  return { executablePath: headlessShellPath ?? findChromium(), args: FLAGS[gpuMode] };
}

/** Launches headless Chromium. */
export async function launchChromium(gpuMode: GpuMode = "none"): Promise<Browser> {
  // Imported here, because the package may have been installed after this module was loaded.
  const { chromium } = await import("playwright-core");
  return chromium.launch(getChromiumLaunchOptions(gpuMode));
}
