import { useEffect } from "react";
import { showPanel, useCommands, useEditor } from "../state";
import { startSnapshots } from "./cursor";
import { startYielding } from "./experiment";
import { Plots } from "./Plots";
import "./probe";
import { Remarks } from "./Remarks";
import { RUN_KEYS, RunBar } from "./RunBar";
import { cancel, runNow, startFollowing } from "./runner";
import "./simulation.css";
import { Sliders } from "./Sliders";
import { TimeBar } from "./TimeBar";

export { Verify } from "./Verify";

function run() {
  showPanel("simulation");
  return runNow();
}

/** It owns the document's runs, so it stays mounted while another panel is shown. */
export function Simulation() {
  const opening = useEditor((state) => state.opening);
  useEffect(() => {
    const endings = [startYielding(), startSnapshots(), startFollowing()];
    return () => endings.forEach((end) => end());
  }, [opening]);
  const group = "Simulation";
  useCommands([
    { group, label: "Run", keys: [RUN_KEYS], run, whileTyping: true },
    { group, label: "Cancel the run", keys: ["Mod+."], run: cancel, whileTyping: true },
    { group, label: "Zoom a plot, or show the whole run", keys: ["+", "-", "0"] },
    { group, label: "Pan a plot", keys: ["ArrowLeft", "ArrowRight"] },
  ]);
  return (
    <div className="simulation" key={opening}>
      <RunBar />
      <div className="simulation-body">
        <div className="simulation-results">
          <Remarks />
          <Plots />
          <TimeBar />
        </div>
        <Sliders />
      </div>
    </div>
  );
}
