import { useState } from "preact/hooks";
import { isPanelVisible } from "../common/pageOptions.ts";
import { TabList } from "../ui/TabList.tsx";
import { Panels, type PanelsProps } from "./Panels.tsx";
import "./embedding-panels.css";

const MAIN_KINDS = ["embedding", "timeline"];

/** A column's panels around a large embedding. Learning curves stay in view, and the other panels share tabs. */
export function EmbeddingPanels({ panels, previousCurves }: PanelsProps) {
  const [selectedId, setSelectedId] = useState<string>();
  const filterByKind = (...kinds: string[]) => panels.filter(({ view }) => kinds.includes(view.kind));
  const tabs = panels.filter((panel) => isPanelVisible(panel) && ![...MAIN_KINDS, "history"].includes(panel.view.kind));
  const selectedTab = tabs.find(({ id }) => id === selectedId) ?? tabs.at(0);

  return (
    <>
      <div class="main-panel">
        <Panels panels={filterByKind(...MAIN_KINDS)} />
      </div>
      <div class="side-panels">
        {selectedTab && (
          <>
            <TabList label="More results" tabs={tabs} selectedId={selectedTab.id} onSelect={setSelectedId} />
            <div role="tabpanel" aria-label={selectedTab.title}>
              <Panels panels={[selectedTab]} />
            </div>
          </>
        )}
        <Panels panels={filterByKind("history")} previousCurves={previousCurves} />
      </div>
    </>
  );
}
