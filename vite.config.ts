import { defineConfig } from "vite";
import { hostingPlugin } from "./scripts/vite/hostingPlugin.ts";
import { lessonsPlugin } from "./scripts/vite/lessonsPlugin.ts";
import { licencesPlugin } from "./scripts/vite/licencesPlugin.ts";
import { wasmAssetsPlugin } from "./scripts/vite/wasmAssetsPlugin.ts";
import { workerChunkPlugin } from "./scripts/vite/workerChunkPlugin.ts";

/** The oldest supported browser versions; docs/hosting.md gives the reasons. */
const OLDEST_BROWSERS = ["chrome112", "firefox121", "safari16.4"];

export default defineConfig({
  root: "www",
  // Relative URLs let the site live under any path of any static host.
  base: "./",
  plugins: [workerChunkPlugin, wasmAssetsPlugin, lessonsPlugin, hostingPlugin, licencesPlugin],
  worker: { format: "es" },
  // The dev server's dependency scan does not read the JSX settings in tsconfig.json.
  optimizeDeps: { rolldownOptions: { transform: { jsx: { importSource: "preact" } } } },
  build: { outDir: "../dist", emptyOutDir: true, target: OLDEST_BROWSERS, assetsInlineLimit: 0 },
});
