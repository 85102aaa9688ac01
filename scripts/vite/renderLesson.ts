// Converts a lesson from Markdown to HTML. TeX stands between `$` or `$$`, and has two extra commands:
// `\live{name}` shows the current value of that metric or formula term, and `\tie{id}{...}` links a term to that panel.

import { Marked, type TokenizerAndRendererExtension } from "marked";
import temml from "temml";

/** A letter with a prime as its superscript. System fonts raise a prime themselves, so it must be on the baseline. */
const PRIMED_LETTER_PATTERN = /<msup>(<mi>[^<]*<\/mi><mo[^>]*tml-prime[^>]*>[^<]*<\/mo>)<\/msup>/g;

const HINTS_BY_ATTRIBUTE = {
  "data-live": "The blue values are live.",
  "data-tie": "Point at an underlined term to see its panel.",
};

/** Appends a paragraph that explains the interactive parts of `formulaHtml`. */
function appendHint(formulaHtml: string): string {
  const hints = Object.entries(HINTS_BY_ATTRIBUTE)
    .filter(([attribute]) => formulaHtml.includes(attribute))
    .map(([, hint]) => hint);
  return `${formulaHtml}<p class="hint">${hints.join(" ")}</p>`;
}

/** Converts `tex` to MathML, with `\live` as a `data-live` attribute and `\tie` as a focusable `data-tie` element. */
function renderMath(tex: string, displayMode: boolean): string {
  const standardTex = tex.replace(/\\live\{(\w+)\}/g, "\\text{@$1@}").replace(/\\tie\{(\w+)\}/g, "\\data{tie=$1}");
  return temml
    .renderToString(standardTex, { displayMode, throwOnError: true, trust: true })
    .replace(/<mtext([^>]*)>@(\w+)@/g, '<mtext$1 data-live="$2">')
    .replace(PRIMED_LETTER_PATTERN, "<mrow>$1</mrow>")
    .replaceAll(" data-tie=", ' tabindex="0" data-tie=');
}

const mathExtension: TokenizerAndRendererExtension = {
  name: "math",
  level: "inline",
  start: (source) => source.indexOf("$"),
  tokenizer(source) {
    const match = /^(\$\$?)([^$]+)\1/.exec(source);
    return match ? { type: "math", raw: match[0], tex: match[2], displayMode: match[1] === "$$" } : undefined;
  },
  renderer: ({ tex, displayMode }) => renderMath(tex, displayMode),
};

const markdownParser = new Marked({ extensions: [mathExtension] });

/** An exercise is a list item with a link, a question and an explanation. Puts the explanation in a `<details>`. */
const collapseExplanations = (html: string) =>
  html.replace(
    /<li>(<a href="#\/.*?<\/a>)((?:(?!<\/li>)[^?])*\?)(.*?)<\/li>/gs,
    '<li>$1<p class="question">$2</p><details><summary>Explanation</summary><p>$3</p></details></li>',
  );

/**
 * Wraps each display formula in a scrollable paragraph. One with no focusable term is focusable, for keyboard
 * scrolling.
 */
const wrapDisplayFormulas = (html: string) =>
  html.replace(/<p>(<math[^>]* display="block".*?<\/math>)<\/p>/gs, (_, formula: string) =>
    formula.includes("tabindex")
      ? `<p class="formula">${formula}</p>`
      : `<p class="formula" tabindex="0">${formula}</p>`,
  );

function renderSection(markdown: string): string {
  const html = markdownParser.parse(markdown, { async: false });
  return `<section>${wrapDisplayFormulas(collapseExplanations(html))}</section>`;
}

/** Returns HTML with one `<section>` per second-level heading, and a hint under the first formula with a `\tie`. */
export function renderLesson(markdown: string): string {
  return markdown
    .split(/^(?=## )/m)
    .map(renderSection)
    .join("")
    .replace(/<p class="formula">.*?<\/p>/s, appendHint);
}
