import type { ComponentChildren } from "preact";
import { FRONT_PAGE_LINK } from "../common/link.ts";
import logoUrl from "./logo.svg";

/** With a modifier key, a click asks the browser for a new tab or window. */
export const hasModifierKey = (event: MouseEvent) => event.ctrlKey || event.metaKey || event.shiftKey || event.altKey;

/** Changes the hash, and resets the scroll position and focus as loading another page would. */
export function navigateToHash(hash: string) {
  location.assign(hash);
  scrollTo({ top: 0, behavior: "instant" });
  document.body.tabIndex = -1;
  document.body.focus({ preventScroll: true });
  document.body.removeAttribute("tabindex");
}

interface PageLinkProps {
  hash: string;
  class?: string;
  title?: string;
  children: ComponentChildren;
}

/** A link to an experiment or to the front page. */
export function PageLink({ hash, ...anchorProps }: PageLinkProps) {
  function handleClick(event: MouseEvent) {
    if (hasModifierKey(event)) return;
    event.preventDefault();
    navigateToHash(hash);
  }
  return <a href={hash} onClick={handleClick} {...anchorProps} />;
}

/** The logo and name of the site, as a link to the front page. */
export function BrandLink() {
  return (
    <PageLink hash={FRONT_PAGE_LINK} class="brand" title="The front page, and all the experiments">
      <img src={logoUrl} alt="" />
      <b>Coherence</b> <span>Playground</span>
    </PageLink>
  );
}
