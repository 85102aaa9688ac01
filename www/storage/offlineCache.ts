// Registers the service worker, which caches the site for offline use.

import { prefetchGate } from "../common/prefetchGate.ts";

let isCachedPromise = Promise.resolve(false);

/** Resolves with true once a complete version of this deployment is cached, or with false if the installation fails. */
async function registerServiceWorker(): Promise<boolean> {
  const registration = await navigator.serviceWorker.register("./offline.js");
  const newWorker = registration.installing ?? registration.waiting;
  if (registration.active || !newWorker) return registration.active !== null;
  return new Promise((resolve) =>
    newWorker.addEventListener("statechange", () => {
      if (newWorker.state === "activated" || newWorker.state === "redundant") resolve(newWorker.state === "activated");
    }),
  );
}

/** Starts to cache the site when the prefetch gate opens. Does nothing on the development server. */
export function enableOfflineCache() {
  // Registration fails over plain HTTP, in a sandbox and where storage is denied. The page then works only online.
  if (import.meta.env.PROD) isCachedPromise = prefetchGate.then(registerServiceWorker).catch(() => false);
}

/** Resolves when caching has ended, with whether the site now works offline. */
export const waitForOfflineCache = () => isCachedPromise;
