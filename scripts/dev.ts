// npm run dev [-- --port 5173]: serves the site from its sources, and reloads it when they change. A change to the
// crate or its data first triggers a quick build.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { parseArgs } from "node:util";
import type { ViteDevServer } from "vite";
import { WASM_INPUTS } from "./build/fingerprint.ts";
import { buildProject } from "./build/index.ts";
import { WASM_DIRECTORY } from "./build/paths.ts";
import { PROJECT_ROOT } from "./shell.ts";

/** Runs a quick build in a child process, so that the server stays responsive. Returns true on success. */
async function runQuickBuild(): Promise<boolean> {
  const child = spawn(process.execPath, [join(import.meta.dirname, "build.ts"), "--quick"], { stdio: "inherit" });
  const [exitCode] = await once(child, "close");
  return exitCode === 0;
}

/** Rebuilds when one of `WASM_INPUTS` changes, then reloads open pages. Changes during a build trigger one more. */
function watchCrate(server: ViteDevServer): void {
  const inputPaths = WASM_INPUTS.map((path) => join(PROJECT_ROOT, path));
  const { hot, moduleGraph } = server.environments.client;
  let hasPendingChanges = false;
  let isBuilding = false;

  server.watcher.add(inputPaths).on("all", async (_event, changedPath) => {
    if (!inputPaths.some((path) => changedPath.startsWith(path))) return;
    hasPendingChanges = true;
    if (isBuilding) return;
    isBuilding = true;
    let hasSucceeded = false;
    while (hasPendingChanges) {
      hasPendingChanges = false;
      hasSucceeded = await runQuickBuild();
    }
    isBuilding = false;
    moduleGraph.invalidateAll();
    if (hasSucceeded) hot.send({ type: "full-reload" });
    else hot.send({ type: "error", err: { message: "The build failed. See the terminal.", stack: "" } });
  });
}

const { values: options } = parseArgs({ options: { port: { type: "string", default: "5173" } } });
await buildProject({ isQuick: true });

// Imported here, because the build may have just installed the package.
const { createServer } = await import("vite");
const server = await createServer({
  configFile: join(PROJECT_ROOT, "vite.config.ts"),
  server: {
    host: "127.0.0.1",
    port: Number(options.port),
    // A build replaces these files one by one, so `watchCrate` reloads only when it has finished.
    watch: { ignored: (path: string) => path.startsWith(WASM_DIRECTORY) },
  },
});
watchCrate(server);
await server.listen();
server.printUrls();
