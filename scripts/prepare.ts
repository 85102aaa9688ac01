// npm's `prepare` hook. It builds before packing and on installation from a git URL. npm also runs it after
// `npm install` in a checkout, where no build was requested.
import { resolve, sep } from "node:path";
import { buildProject } from "./build/index.ts";
import { PROJECT_ROOT } from "./shell.ts";

const { npm_command: npmCommand = "", INIT_CWD: callerDirectory = "" } = process.env;
const isInCheckout = (resolve(callerDirectory) + sep).startsWith(PROJECT_ROOT + sep);
const isManagingPackages = isInCheckout && ["install", "ci", "update", "uninstall"].includes(npmCommand);
// Some versions of npm run this hook despite --ignore-scripts.
const areScriptsDisabled = process.env.npm_config_ignore_scripts === "true";
if (!areScriptsDisabled && !isManagingPackages) await buildProject();
