// Reads project files and fixtures.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { PROJECT_ROOT } from "../../scripts/shell.ts";

/** Returns the absolute path of `path`, which is relative to the project root. */
export const resolveProjectPath = (path) => join(PROJECT_ROOT, path);

export const readProjectFile = (path) => readFileSync(resolveProjectPath(path), "utf8");

/** Parses the JSON file at `path`, which is relative to tests/fixtures. */
export const readFixture = (path) => JSON.parse(readProjectFile(`tests/fixtures/${path}`));

/** Returns the query string of the settings with which experiment `id` trains fastest. */
export const getFastQuery = (id) => readFixture("short.json")[id];

export const parseQuery = (query) => Object.fromEntries(new URLSearchParams(query));
