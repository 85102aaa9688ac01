// npm run reference [-- --quick]: regenerates docs/parameters.md from the experiments' parameter declarations.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { buildProject } from "./build/index.ts";
import { importBundle } from "./build/library.ts";
import { formatParametersPage } from "./docs/parameters.ts";
import { PROJECT_ROOT } from "./shell.ts";

const { values: options } = parseArgs({ options: { quick: { type: "boolean" } } });
await buildProject({ isQuick: options.quick });
const { experiments } = await importBundle("index");
writeFileSync(join(PROJECT_ROOT, "docs", "parameters.md"), formatParametersPage(await experiments()));
