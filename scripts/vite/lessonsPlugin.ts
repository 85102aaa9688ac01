// Vite plugin that converts the lessons to HTML at build time, so that the page needs no Markdown or TeX library.

import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Plugin } from "vite";
import { PROJECT_ROOT } from "../shell.ts";
import { renderLesson } from "./renderLesson.ts";

const LESSON_DIRECTORY = join(PROJECT_ROOT, "www", "lessons");
const STYLE_SHEET_NAME = "lesson-styles.css";
const INLINE_STYLE_PATTERN = / style="([^"]*)"/g;

/**
 * Builds one CSS rule per distinct inline style that Temml emits: the content security policy forbids inline styles.
 */
function buildStyleSheet(lessonPaths: string[]): string {
  const html = lessonPaths.map((path) => renderLesson(readFileSync(path, "utf8"))).join("");
  const styles = new Set([...html.matchAll(INLINE_STYLE_PATTERN)].map(([, style]) => style));
  return [...styles].map((style) => `[data-style="${style}"] { ${style.replace(/[^;]+/g, "$& !important")} }`).join("");
}

/** Makes each `.md` file a module that exports its HTML, and provides `virtual:lesson-styles.css`. */
export const lessonsPlugin: Plugin = {
  name: "lessons",
  resolveId: (id) => (id === `virtual:${STYLE_SHEET_NAME}` ? `/${STYLE_SHEET_NAME}` : undefined),
  load(id) {
    // The licence of the font that this style sheet embeds forbids commercial use. `renderLesson` does not need it.
    if (id.endsWith("/Temml-Local.css")) return readFileSync(id, "utf8").replace(/@font-face\s*\{.*?\}/s, "");
    if (id !== `/${STYLE_SHEET_NAME}`) return undefined;
    const lessonPaths = globSync("*.md", { cwd: LESSON_DIRECTORY }).map((name) => join(LESSON_DIRECTORY, name));
    for (const path of lessonPaths) this.addWatchFile(path);
    return buildStyleSheet(lessonPaths.sort());
  },
  transform(markdown, path) {
    if (!path.endsWith(".md")) return undefined;
    const html = renderLesson(markdown).replace(INLINE_STYLE_PATTERN, ' data-style="$1"');
    return `export default ${JSON.stringify(html)};`;
  },
};
