import { ChevronDown, ChevronUp, Maximize2, Minimize2 } from "lucide-react";
import { type ComponentType, type KeyboardEvent, memo, useState } from "react";
import { Bode, Equations, TransferFunction } from "../panels";
import { ProblemCount, Problems } from "../panels/Problems";
import { Simulation, Verify } from "../simulation";
import { type Panel, showPanel, useCommands, useEditor } from "../state";
import { isMac } from "../state/commands";
import { IconButton } from "../theme";
import { Boundary } from "./Boundary";
import { largestShare, useLayout, usualLayout } from "./layout";

interface Tab {
  id: Panel;
  label: string;
  Content: ComponentType;
  /** Once shown, it stays mounted out of sight, and so keeps its results. */
  stays?: boolean;
}

const allTabs: Tab[] = [
  { id: "simulation", label: "Simulation", Content: memo(Simulation), stays: true },
  { id: "equations", label: "Equations", Content: Equations },
  { id: "tf", label: "Transfer function", Content: TransferFunction },
  { id: "bode", label: "Bode", Content: Bode },
  { id: "problems", label: "Problems", Content: Problems },
  { id: "verify", label: "Verify", Content: memo(Verify), stays: true },
];

export const Dock = memo(function Dock() {
  const panel = useEditor((state) => state.panel);
  const hasCharts = useEditor(({ inspection, runnable }) => inspection?.hasCharts || runnable?.inspection.hasCharts);
  const tabs = allTabs.filter(({ id }) => id !== "verify" || hasCharts || panel === id);
  const isTall = useLayout(({ dock }) => dock === largestShare);
  // The latest comes first.
  const [seen, setSeen] = useState<Panel[]>(["simulation"]);
  if (panel && panel !== seen[0]) setSeen([panel, ...seen.filter((id) => id !== panel)]);
  const latest = seen.find((id) => tabs.some((tab) => tab.id === id))!;
  const toggle = () => showPanel(panel ? null : latest);
  useCommands([
    ...tabs.map(({ id, label }, k) => ({
      label: `Show ${label}`,
      group: "View",
      // On a Mac, Alt with a digit types a sign.
      keys: [`${isMac ? "Ctrl" : "Alt"}+${k + 1}`],
      whileTyping: true,
      run: () => showPanel(id),
    })),
    { label: "Hide or show the panels", group: "View", keys: ["Mod+j"], whileTyping: true, run: toggle },
  ]);
  const press = (event: KeyboardEvent) => {
    const at = tabs.findIndex(({ id }) => id === latest);
    const to = { ArrowLeft: at - 1, ArrowRight: (at + 1) % tabs.length, Home: 0, End: -1 }[event.key];
    if (to === undefined) return;
    event.preventDefault();
    showPanel(tabs.at(to)!.id);
    document.getElementById(`tab-${tabs.at(to)!.id}`)?.focus();
  };
  return (
    <>
      <div className="dock-bar">
        <div role="tablist" aria-label="Panels" onKeyDown={press}>
          {tabs.map(({ id, label }) => (
            <button
              key={id}
              id={`tab-${id}`}
              role="tab"
              aria-selected={id === panel}
              aria-controls={`panel-${id}`}
              tabIndex={id === latest ? 0 : -1}
              onClick={() => showPanel(id)}
            >
              {label}
              {id === "problems" && <ProblemCount />}
            </button>
          ))}
        </div>
        <span className="spacer" />
        {panel && (
          <IconButton
            icon={isTall ? Minimize2 : Maximize2}
            label={isTall ? "Shrink the panels" : "Enlarge the panels"}
            onClick={() => useLayout.setState({ dock: isTall ? usualLayout.dock : largestShare })}
          />
        )}
        <IconButton
          icon={panel ? ChevronDown : ChevronUp}
          label={panel ? "Hide the panels" : "Show the panels"}
          keys="Mod+j"
          onClick={toggle}
        />
      </div>
      {tabs.map(({ id, Content, stays }) => (
        <div
          key={id}
          id={`panel-${id}`}
          className="pane"
          role="tabpanel"
          aria-labelledby={`tab-${id}`}
          hidden={id !== panel}
        >
          <Boundary>{(id === panel || (stays && seen.includes(id))) && <Content />}</Boundary>
        </div>
      ))}
    </>
  );
});
