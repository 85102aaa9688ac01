// Vite plugin that builds the training worker as a chunk of the site's bundle. Vite would bundle it separately, and
// the code that it has in common with the page would be downloaded twice.

import { join } from "node:path";
import type { Plugin } from "vite";
import { PROJECT_ROOT } from "../shell.ts";

const WORKER_PATH = join(PROJECT_ROOT, "www", "client", "worker.ts");
const WORKER_URL_EXPRESSION = 'new URL("./worker.js", import.meta.url)';

export const workerChunkPlugin: Plugin = {
  name: "worker-chunk",
  apply: "build",
  enforce: "pre",
  transform(source) {
    if (!source.includes(WORKER_URL_EXPRESSION)) return undefined;
    const referenceId = this.emitFile({ type: "chunk", id: WORKER_PATH, name: "worker" });
    return source.replaceAll(WORKER_URL_EXPRESSION, `import.meta.ROLLUP_FILE_URL_${referenceId}`);
  },
};
