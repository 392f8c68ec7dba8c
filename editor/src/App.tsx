import { useEffect } from "react";
import { call } from "./api";
import "./frame/frame.css";
import { Toast } from "./frame/Toast";
import { Workspace } from "./frame/Workspace";
import { useEditor } from "./state";
import { begin } from "./state/buffer";
import { extensions } from "./text/extensions";

export function App() {
  const hasDoc = useEditor((state) => state.doc !== null);
  useEffect(() => {
    void call("session", {}).then(async (session) => {
      useEditor.setState({ session });
      const path = session.file ?? "untitled.bond";
      const { text } = await call("open", { path });
      begin(path, text, extensions);
    });
  }, []);
  return (
    <>
      <header style={{ height: 44, borderBottom: "1px solid var(--border)", background: "var(--surface-bar)" }} />
      {hasDoc && <Workspace />}
      <Toast />
    </>
  );
}
