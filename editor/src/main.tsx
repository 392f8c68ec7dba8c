import { createRoot } from "react-dom/client";
import "./theme";
import { App } from "./App";
import { useEditor } from "./state";

// For tests and benchmarks, since the page holds only the lines that are in sight.
Object.assign(window, { halfarrow: { text: () => useEditor.getState().doc?.text, state: useEditor.getState } });

createRoot(document.getElementById("root")!).render(<App />);
