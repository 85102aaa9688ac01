// Keeps one cache per version of this deployment. The build prepends `BUILD`: the `version`, the `entry` script of
// index.html, and all other `files`. Their names contain a content hash, so cached copies never go stale.

const baseUrl = registration.scope;
const cachePrefix = `coherence-playground ${baseUrl} `;
const versionCacheName = cachePrefix + BUILD.version;
/** Holds index.html of the last complete version, so that version is served even while its worker waits to activate. */
const pageCacheName = `${cachePrefix}page`;

/** Time to wait for the host before serving the cached page. */
const NETWORK_TIMEOUT_MS = 3000;

/** Text that every version of index.html contains. */
const PAGE_MARKER = '<div id="starting">';
const isLoopback = /^(127\.[\d.]+|\[::1\]|(.+\.)?localhost)$/.test(location.hostname);

const listOwnCaches = async () => (await caches.keys()).filter((name) => name.startsWith(cachePrefix));
const isPageUrl = (url) => [baseUrl, `${baseUrl}index.html`].includes(url.split(/[?#]/)[0]);

/** Searches every version, because a page that was opened before a deployment still requests the old files. */
async function findCachedResponse(url) {
  for (const cacheName of await listOwnCaches()) {
    const response = await caches.match(url, { cacheName, ignoreVary: true });
    if (response) return response;
  }
}

async function cacheFile(cache, url) {
  const response = (await findCachedResponse(url)) ?? (await fetch(url));
  // Some hosts respond to a missing file with status 200 and an HTML page.
  const isHtml = response.headers.get("Content-Type")?.startsWith("text/html");
  if (!response.ok || isHtml) throw new Error(`${url} is missing`);
  await cache.put(url, response);
}

/** Rejects unless the host has every file of this version. The last complete version then stays in use. */
async function installVersion() {
  const pageResponse = await fetch(`${baseUrl}index.html`, { cache: "no-cache" });
  const html = await pageResponse.text();
  if (!html.includes(BUILD.entry)) throw new Error(`index.html does not load ${BUILD.entry}`);
  const cache = await caches.open(versionCacheName);
  await Promise.all(BUILD.files.map((file) => cacheFile(cache, baseUrl + file)));
  // A new response, because a redirected one cannot be used for a navigation.
  await (await caches.open(pageCacheName)).put(baseUrl, new Response(html, { headers: pageResponse.headers }));
}

/**
 * Stops serving the site. On a local port it also deletes the user's stored files and runs, which the program that has
 * taken the port could read.
 */
async function uninstallSite() {
  await registration.unregister();
  await Promise.all((await listOwnCaches()).map((name) => caches.delete(name)));
  if (isLoopback) indexedDB.deleteDatabase(`coherence-playground ${new URL(baseUrl).pathname}`);
}

/** Returns true if `response` to a request for the page is authoritative, and not a temporary failure of the host. */
const isAuthoritative = ({ status }) => isLoopback || status < 400 || status === 404 || status === 410;

async function uninstallIfReplaced(response) {
  // A remote host may redirect to a login page.
  if (response.type === "opaqueredirect" && !isLoopback) return;
  if (!response.ok || !(await response.text()).includes(PAGE_MARKER)) await uninstallSite();
}

/** Tries the network first, so that one reload is enough to get a new version, or whatever has replaced the site. */
async function fetchPage(event) {
  const networkResponse = fetch(event.request, { cache: "no-cache" });
  // A local server that is absent refuses the connection at once, so one that is slow is waited for.
  const timeout = new Promise((resolve) => isLoopback || setTimeout(resolve, NETWORK_TIMEOUT_MS));
  const response = await Promise.race([networkResponse.catch(() => {}), timeout]);
  if (response && isAuthoritative(response)) {
    event.waitUntil(uninstallIfReplaced(response.clone()));
    return response;
  }
  return (await caches.match(baseUrl, { cacheName: pageCacheName }).catch(() => {})) ?? networkResponse;
}

/**
 * Deletes the other versions. The browser activates this worker once every page of its predecessor is closed, so no
 * page needs them. `skipWaiting` would lose those pages' pending requests.
 */
async function activateVersion() {
  const oldNames = (await listOwnCaches()).filter((name) => name !== versionCacheName && name !== pageCacheName);
  const hasSuccessor = registration.installing || registration.waiting;
  if (!hasSuccessor) await Promise.all(oldNames.map((name) => caches.delete(name)));
  await clients.claim();
}

addEventListener("install", (event) => event.waitUntil(installVersion()));
addEventListener("activate", (event) => event.waitUntil(activateVersion()));
addEventListener("fetch", (event) => {
  const { request } = event;
  if (request.method !== "GET") return;
  // Other URLs in this scope, such as those of a nested deployment, are not intercepted.
  if (request.mode === "navigate" && isPageUrl(request.url)) {
    event.respondWith(fetchPage(event));
  } else if (request.url.startsWith(`${baseUrl}assets/`)) {
    const cachedResponse = findCachedResponse(request.url).catch(() => {});
    event.respondWith(cachedResponse.then((response) => response ?? fetch(request)));
  }
});
