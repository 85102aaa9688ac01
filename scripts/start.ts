// npm start [-- --port 8080 --quick]: installs missing dependencies, builds the site and serves it.
import { parseArgs } from "node:util";
import { buildProject } from "./build/index.ts";
import { SITE_DIRECTORY } from "./build/paths.ts";
import { serveSite } from "./server.ts";
import { exitWithError } from "./shell.ts";

const { values: options } = parseArgs({ options: { quick: { type: "boolean" }, port: { type: "string" } } });
await buildProject({ isQuick: options.quick });
await serveSite(SITE_DIRECTORY, options.port).catch((error: Error) => exitWithError(error.message));
