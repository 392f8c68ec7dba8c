import { useEffect } from "react";
import { call } from "./api";
import { Canvas } from "./canvas/Canvas";
import { Simulation } from "./simulation";
import { redo, undo, useCommands, useEditor } from "./state";
import { begin, view } from "./state/buffer";
import { EditorView } from "@codemirror/view";

export function App() {
  const hasDoc = useEditor((state) => state.doc !== null);
  const isSettled = useEditor((state) => state.pending === 0 && state.doc === state.inspected);
  useCommands([
    { label: "Undo", group: "Edit", keys: ["Mod+z"], run: undo },
    { label: "Redo", group: "Edit", keys: ["Mod+Shift+z", "Mod+y"], run: redo },
  ]);
  useEffect(() => {
    void call("session", {}).then(async (session) => {
      useEditor.setState({ session });
      const path = session.file ?? "untitled.bond";
      const { text } = await call("open", { path });
      begin(path, text, EditorView.contentAttributes.of({ "aria-label": "Model text" }));
    });
  }, []);
  if (!hasDoc) return null;
  const pane = { display: "flex", flexDirection: "column", position: "relative", overflow: "hidden" } as const;
  return (
    <div className="workspace" data-settled={isSettled} style={{ display: "grid", grid: "62vh 38vh / 66vw 34vw" }}>
      <div style={pane}>
        <Canvas />
      </div>
      <div style={pane} ref={(pane) => pane?.append(view.dom)} />
      <div style={{ ...pane, gridColumn: "1 / 3" }}>
        <Simulation />
      </div>
    </div>
  );
}
