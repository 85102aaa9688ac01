// Keeps text up to date while the browser translates the page. A translator replaces text nodes by nodes of its own,
// and Preact would go on writing to the detached originals.

import { options, type VNode } from "preact";

/** A rendered vnode, with the fields that Preact keeps stable for its add-ons: its DOM node and its children. */
type RenderedVNode = VNode & { __e: ChildNode | null; __k: (RenderedVNode | null)[] | null };

/** The source text of each element that had been translated when it was last rendered. */
const sourceTextsByElement = new WeakMap<Node, string>();

/** Lists the DOM nodes that Preact has rendered as the direct children of `vnode`. */
function listRenderedNodes(vnode: RenderedVNode): ChildNode[] {
  return (vnode.__k ?? []).flatMap((child) =>
    typeof child?.type === "function" ? listRenderedNodes(child) : (child?.__e ?? []),
  );
}

/** Discards the translation of the text directly in `vnode` if that text has changed. The browser translates it again. */
function discardStaleTranslation(vnode: RenderedVNode) {
  const element: Node | null = vnode.__e;
  if (typeof vnode.type !== "string" || !element || "dangerouslySetInnerHTML" in vnode.props) return;
  const ownNodes = listRenderedNodes(vnode);
  const ownTexts = ownNodes.filter((node) => node instanceof Text);
  // Chromium's translations are `font` elements, which remain even if Preact has removed the text.
  const isTranslated = element.firstChild?.nodeName === "FONT" || ownTexts.some((text) => text.parentNode !== element);
  if (!isTranslated) return;
  const sourceText = ownTexts.map(({ data }) => data).join("");
  if (sourceTextsByElement.get(element) === sourceText) return;
  sourceTextsByElement.set(element, sourceText);
  for (const node of [...element.childNodes]) if (!ownNodes.includes(node)) node.remove();
  // Nodes that are still attached are not moved, so they keep the focus.
  let nextNode: ChildNode | null = null;
  for (const node of ownNodes.toReversed()) {
    if (node.parentNode !== element) element.insertBefore(node, nextNode);
    nextNode = node;
  }
}

/** Call once, before the first render. */
export function supportPageTranslation() {
  const previousHook = options.diffed;
  options.diffed = (vnode) => {
    discardStaleTranslation(vnode as RenderedVNode);
    previousHook?.(vnode);
  };
}
