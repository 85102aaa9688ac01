// npm run build [-- --quick]: installs missing dependencies, and writes the site to dist/ and the library to lib/.
import { parseArgs } from "node:util";
import { buildProject } from "./build/index.ts";

const { values: options } = parseArgs({ options: { quick: { type: "boolean" } } });
await buildProject({ isQuick: options.quick });
