import { useState } from "preact/hooks";
import type { Panel } from "../client/index.ts";
import { isPanelVisible } from "../common/pageOptions.ts";
import { TabList } from "../ui/TabList.tsx";
import { getClassColour } from "./colours.ts";
import { Panels, type PanelsProps } from "./Panels.tsx";
import "./lane-panels.css";

const isFormula = ({ view }: Panel) => view.kind === "formula";

/** `showsPanel` selects the panels under each lane's header. The last tab shows the panels of no lane instead. */
const TABS = [
  { id: "embeddings", title: "Embeddings", showsPanel: (panel: Panel) => !isFormula(panel) },
  { id: "formulas", title: "Formulas", showsPanel: isFormula },
  { id: "comparison", title: "Comparison", showsPanel: () => false },
];

/** A column's panels as lanes side by side. One tab applies to all lanes, so that they can be compared. */
export function LanePanels({ panels, previousCurves }: PanelsProps) {
  const [selectedId, setSelectedId] = useState(TABS[0].id);
  const tab = TABS.find(({ id }) => id === selectedId) ?? TABS[0];
  const lanes = panels.flatMap((header) => {
    if (header.view.kind !== "lane") return [];
    const { category, panelIds } = header.view;
    return [{ header, category, members: panelIds.flatMap((panelId) => panels.filter(({ id }) => id === panelId)) }];
  });
  const isInLane = (panel: Panel) => lanes.some(({ header, members }) => [header, ...members].includes(panel));
  return (
    <>
      <TabList label="Views of the lanes" tabs={TABS} selectedId={tab.id} onSelect={setSelectedId} />
      <div class={`lane-panels ${tab.id}`} role="tabpanel" aria-label={tab.title}>
        <div class="lanes">
          {lanes
            .filter(({ header }) => isPanelVisible(header))
            .map(({ header, category, members }) => (
              <div key={header.id} class="lane" style={{ "--lane-colour": getClassColour(category) }}>
                <Panels panels={[header, ...members.filter(tab.showsPanel)]} />
              </div>
            ))}
        </div>
        {tab === TABS.at(-1) && (
          <Panels panels={panels.filter((panel) => !isInLane(panel))} previousCurves={previousCurves} />
        )}
      </div>
    </>
  );
}
