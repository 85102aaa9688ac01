import { useLayoutEffect, useRef } from "preact/hooks";
import temml from "temml";
import "./formula.css";

/** Bounds the depth of the MathML, whose construction and layout are recursive. */
const MAX_TEX_LENGTH = 2000;
/** A statement with more TeX is probably wider than its container. */
const MAX_UNWRAPPED_TEX_LENGTH = 130;

/** The statements of a formula as MathML. `texLines` come from the core, which copies only names from the text. */
export function TypesetFormula({ texLines }: { texLines: string[] }) {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, and so must be reachable by keyboard.
    <section class="typeset-formula" aria-label="Typeset formula" tabIndex={0}>
      {texLines.map((tex, index) =>
        tex.length > MAX_TEX_LENGTH ? (
          <p key={index}>This line is too long to typeset.</p>
        ) : (
          <TypesetLine key={`${index} math`} tex={tex} />
        ),
      )}
    </section>
  );
}

/** Returns the MathML of `tex` as a list of parts, between which a line may wrap. */
function renderParts(tex: string): Element[] {
  // A line cannot wrap between stretchy brackets.
  const wrappableTex =
    tex.length > MAX_UNWRAPPED_TEX_LENGTH
      ? tex.replaceAll("\\left(", "\\mathopen{(}").replaceAll("\\right)", "\\mathclose{)}")
      : tex;
  const container = document.createElement("div");
  // This creates DOM nodes and parses no HTML. Without `trust`, it refuses the commands that add links or attributes.
  temml.render(wrappableTex, container, { wrap: "tex", trust: false });
  const parts = [...(container.querySelector("math") ?? container).children];
  // An operator at the end of a part would otherwise be spaced as a postfix.
  for (const part of parts) part.querySelector(":scope > mo:last-child:not([form])")?.setAttribute("form", "infix");
  return parts;
}

function TypesetLine({ tex }: { tex: string }) {
  const mathRef = useRef<MathMLElement>(null);
  useLayoutEffect(() => mathRef.current?.replaceChildren(...renderParts(tex)), [tex]);
  return <math ref={mathRef} />;
}
