import { openSearchPanel } from "@codemirror/search";
import { useEffect } from "react";
import { reveal, useCommands } from "../state";
import { view } from "../state/buffer";
import { followErrors } from "./errors";
import { followSelection } from "./selection";
import "./text.css";

function find() {
  const { from, to } = view.state.selection.main;
  reveal([from, to]);
  openSearchPanel(view);
}

function hold(pane: HTMLElement | null) {
  pane?.append(view.dom);
}

export function TextPane() {
  useEffect(followErrors, []);
  useEffect(followSelection, []);
  useCommands([
    { label: "Find and replace", group: "Text", keys: ["Mod+f"], run: find },
    { label: "Complete", group: "Text", keys: ["Ctrl+ "] },
    { label: "Go to the next problem", group: "Text", keys: ["F8"] },
    { label: "Comment lines out or in", group: "Text", keys: ["Mod+/"] },
    { label: "Indent less or more", group: "Text", keys: ["Mod+[", "Mod+]"] },
    { label: "Select the next occurrence too", group: "Text", keys: ["Mod+d"] },
  ]);
  return <div className="text-pane" ref={hold} />;
}
