// Applies the page options that layout.css implements, as classes of the root element.

import { buildPageUrl, isControlVisible, pageOptions } from "../../common/pageOptions.ts";
import "./layout.css";

/** Projector mode zooms a layout of the first size to fill the viewport, or if that overflows, one of up to the second. */
const PROJECTOR_LAYOUT_PX = { smallest: { width: 1120, height: 560 }, largest: { width: 1366, height: 768 } };
/** The factor by which the zoom falls until the experiment fits. */
const ZOOM_STEP = 0.98;

/** The playground that `keepInProjectorViewport` is observing. */
let fittedElement: HTMLElement | undefined;

const computeZoom = ({ width, height }: { width: number; height: number }) =>
  pageOptions.projector ? Math.max(1, Math.min(innerWidth / width, innerHeight / height)) : 1;

/** Lowers the zoom until the playground fits the viewport. One whose controls the user has expanded may overflow. */
function reduceZoomToFit() {
  if (!fittedElement || fittedElement.querySelector("details[open]")) return;
  const { style } = document.documentElement;
  const overflows = (element: HTMLElement) =>
    element.getBoundingClientRect().bottom + scrollY > innerHeight + 1 || element.scrollWidth > element.clientWidth;
  const minZoom = computeZoom(PROJECTOR_LAYOUT_PX.largest);
  let zoom = Number(style.getPropertyValue("--zoom"));
  while (zoom > minZoom && overflows(fittedElement)) {
    zoom = Math.max(minZoom, zoom * ZOOM_STEP);
    style.setProperty("--zoom", String(zoom));
  }
}

/** In projector mode, keeps all of `playground` in the first screen, until the returned function is called. */
export function keepInProjectorViewport(playground: HTMLElement): () => void {
  fittedElement = playground;
  // Resizing the element in the observer's own callback would raise an error event.
  const observer = new ResizeObserver(() => requestAnimationFrame(reduceZoomToFit));
  observer.observe(playground);
  return () => {
    observer.disconnect();
    if (fittedElement === playground) fittedElement = undefined;
    applyPageOptions();
  };
}

export function applyPageOptions() {
  const { embed, hideLesson, hidePanels, projector } = pageOptions;
  const root = document.documentElement;
  root.classList.toggle("embedded", embed);
  root.classList.toggle("no-lesson", hideLesson);
  root.classList.toggle("has-hidden-panels", hidePanels.length > 0);
  root.classList.toggle("projector", projector);
  // These two controls are outside the columns, and the same in every experiment.
  for (const name of ["seed", "preset"]) root.classList.toggle(`no-${name}`, !isControlVisible({ name }));
  root.style.setProperty("--zoom", String(computeZoom(PROJECTOR_LAYOUT_PX.smallest)));
  reduceZoomToFit();
}

/** Switches projector mode, and records that in the URL. */
export function setProjectorMode(isEnabled: boolean) {
  pageOptions.projector = isEnabled;
  history.replaceState(history.state, "", buildPageUrl(location.hash, pageOptions));
  applyPageOptions();
}

addEventListener("resize", applyPageOptions);
// History entries from before a switch have the old options in their URL, and going back to one does not reload the
// page.
addEventListener("popstate", () => setProjectorMode(pageOptions.projector));
