// A static file server on the loopback interface. The command line bundles it, so it imports only Node's modules.
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { extname, join, resolve, sep } from "node:path";

const HOST = "127.0.0.1";
const DEFAULT_PORT = "8080";
const MAX_PORT = 65535;

/** MIME types by file extension. */
export const CONTENT_TYPES: Record<string, string> = {
  ".css": "text/css; charset=utf-8",
  ".html": "text/html; charset=utf-8",
  ".js": "text/javascript; charset=utf-8",
  ".json": "application/json",
  ".mjs": "text/javascript; charset=utf-8",
  ".png": "image/png",
  ".svg": "image/svg+xml",
  ".txt": "text/plain; charset=utf-8",
  ".wasm": "application/wasm",
  ".woff2": "font/woff2",
};

export interface StaticServer extends AsyncDisposable {
  /** URL of the served directory, with a trailing slash. */
  url: string;
  close(): Promise<void>;
}

/** Maps `requestUrl` to a path in `directory`. Throws if it is outside `basePath` or escapes `directory`. */
function resolveRequestPath(requestUrl: string, directory: string, basePath: string): string {
  const urlPath = decodeURIComponent(new URL(`http://${HOST}${requestUrl}`).pathname);
  const filePath = join(directory, urlPath.slice(basePath.length), urlPath.endsWith("/") ? "index.html" : "");
  if (!urlPath.startsWith(basePath) || !filePath.startsWith(directory + sep)) {
    throw new Error(`${urlPath} is outside the served directory.`);
  }
  return filePath;
}

/** Serves `directory` under `basePath`, which begins and ends with a slash. A `port` of 0 picks any free port. */
export async function startStaticServer(directory: string, { basePath = "/", port = 0 } = {}): Promise<StaticServer> {
  const server = createServer(async (request, response) => {
    try {
      const filePath = resolveRequestPath(request.url ?? "/", resolve(directory), basePath);
      const body = await readFile(filePath);
      const contentType = CONTENT_TYPES[extname(filePath)] ?? "application/octet-stream";
      response.writeHead(200, { "Content-Type": contentType, "Cache-Control": "no-cache" }).end(body);
    } catch {
      response.writeHead(404, { "Content-Type": "text/plain" }).end("Not found");
    }
  });
  await once(server.listen(port, HOST), "listening");
  const close = async () => {
    server.close().closeAllConnections();
    await once(server, "close");
  };
  const url = `http://${HOST}:${(server.address() as AddressInfo).port}${basePath}`;
  return { url, close, [Symbol.asyncDispose]: close };
}

/** Serves the built site in `directory` and prints its URL. Falls back to a free port if `port` is unavailable. */
export async function serveSite(directory: string, port = process.env.PORT ?? DEFAULT_PORT): Promise<void> {
  if (!/^\d+$/.test(port) || Number(port) > MAX_PORT) {
    throw new Error(`The port must be from 0 to ${MAX_PORT}, not "${port}".`);
  }
  const { url } = await startStaticServer(directory, { port: Number(port) }).catch((error: NodeJS.ErrnoException) => {
    console.log(`Port ${port} is not available (${error.code}). Using a free port.`);
    return startStaticServer(directory);
  });
  console.log(`Coherence Playground is at ${url} (Ctrl+C stops it)`);
}
