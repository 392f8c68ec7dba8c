import { useEffect, useState } from "react";
import { asRefusal } from "./api";
import { Banners, Elsewhere } from "./files/Banners";
import { Conflict } from "./files/Conflict";
import { watchDisk } from "./files/disk";
import { Export } from "./files/Export";
import { useFile } from "./files/file";
import "./files/files.css";
import { Gallery } from "./files/Gallery";
import { followAddress } from "./files/open";
import { SaveAs } from "./files/SaveAs";
import { CommandPalette, Shortcuts } from "./frame/Commands";
import { useDialog } from "./frame/dialogs";
import "./frame/frame.css";
import { Toast } from "./frame/Toast";
import { TopBar } from "./frame/TopBar";
import { Workspace } from "./frame/Workspace";
import { complain, useEditor } from "./state";
import { Notice } from "./theme";

const dialogs = { saveAs: SaveAs, conflict: Conflict, export: Export, commands: CommandPalette, shortcuts: Shortcuts };

function Dialogs() {
  const shown = useDialog((state) => state.shown);
  const isElsewhere = useFile((file) => file.isElsewhere);
  const Shown = isElsewhere ? Elsewhere : shown && dialogs[shown];
  return Shown && <Shown />;
}

export function App() {
  const hasDoc = useEditor((state) => state.doc !== null);
  const session = useEditor((state) => state.session);
  const opening = useEditor((state) => state.opening);
  const [failure, setFailure] = useState<string | null>(null);
  useEffect(watchDisk, []);
  useEffect(() => {
    followAddress().catch((error: unknown) => setFailure(asRefusal(error).message));
    const follow = () => followAddress().catch(complain);
    window.addEventListener("popstate", follow);
    return () => window.removeEventListener("popstate", follow);
  }, []);
  if (opening === 0 || !session) return failure && <Notice text={failure} />;
  return (
    <>
      <TopBar />
      <Banners />
      {hasDoc ? <Workspace key={opening} /> : <Gallery session={session} />}
      <Dialogs />
      <Toast />
    </>
  );
}
