import { useEffect } from "react";
import { showPanel, useCommands, useEditor } from "../state";
import { startSnapshots, togglePlay } from "./cursor";
import { startYielding } from "./experiment";
import { Plots } from "./Plots";
import "./probe";
import { Remarks } from "./Remarks";
import { RUN_KEYS, RunBar } from "./RunBar";
import { cancel, runNow, startFollowing } from "./runner";
import "./simulation.css";
import { Sliders } from "./Sliders";
import { useRuns } from "./store";
import { TimeBar } from "./TimeBar";

export { Verify } from "./Verify";

const canRun = () => useEditor.getState().runnable !== null;
const isRunning = () => useRuns.getState().active !== null;
const hasRows = () => Boolean(useRuns.getState().shown?.rows);

function run() {
  showPanel("simulation");
  return runNow();
}

/** It owns the document's runs, so it stays mounted while another panel is shown. */
export function Simulation() {
  useEffect(() => {
    const endings = [startYielding(), startSnapshots(), startFollowing()];
    return () => endings.forEach((end) => end());
  }, []);
  const group = "Simulation";
  useCommands([
    { group, label: "Run the simulation", keys: [RUN_KEYS], run, when: canRun, whileTyping: true },
    { group, label: "Cancel the run", keys: ["Mod+."], run: cancel, when: isRunning, whileTyping: true },
    { group, label: "Play or pause the time cursor", keys: [], run: togglePlay, when: hasRows },
    { group, label: "Zoom a plot, or show the whole run", keys: ["+", "-", "0"] },
    { group, label: "Pan a plot", keys: ["ArrowLeft", "ArrowRight"] },
  ]);
  return (
    <div className="simulation">
      <RunBar />
      <div className="simulation-body">
        <div className="simulation-results">
          <div className="outcome">
            <Remarks />
            <div className="curves">
              <Plots />
            </div>
          </div>
          <TimeBar />
        </div>
        <Sliders />
      </div>
    </div>
  );
}
