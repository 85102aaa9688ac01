import { resolve } from "node:path";
import { startStaticServer } from "../../scripts/server.ts";
import { PROJECT_ROOT } from "../../scripts/shell.ts";

/**
 * Serves `directory`, absolute or relative to the project root, under a sub-path, as most static hosts do.
 * Resolves to `{ url, close }`; `url` ends with a slash.
 */
export const serveDirectory = (directory) =>
  startStaticServer(resolve(PROJECT_ROOT, directory), { basePath: "/course/playground/" });
