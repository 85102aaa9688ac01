import { useEffect } from "preact/hooks";
import type { Panel } from "../../client/index.ts";
import { Panels } from "../../views/Panels.tsx";

/**
 * Highlights the panel that a formula's term is linked to. That panel is usually scrolled out of view, so this also
 * shows a live copy of it, in the half of the viewport that `termElement` is not in.
 */
export function PanelPreview({ panel, termElement }: { panel: Panel; termElement: Element }) {
  useEffect(() => {
    const panelElement = document.querySelector(`.playground [data-panel="${panel.id}"]`);
    panelElement?.classList.add("highlighted");
    return () => panelElement?.classList.remove("highlighted");
  }, [panel.id]);

  const isTermInLowerHalf = termElement.getBoundingClientRect().top > innerHeight / 2;
  return (
    <div class={`panel-preview ${isTermInLowerHalf ? "above" : "below"}`} inert>
      <Panels panels={[{ ...panel, actions: [] }]} />
    </div>
  );
}
