import { FileWarning, History, type LucideIcon, Unplug } from "lucide-react";
import type { ReactNode } from "react";
import { useServer } from "../api";
import { showDialog } from "../frame/dialogs";
import { complain, useEditor } from "../state";
import { Button, Dialog, Prose } from "../theme";
import { revert } from "./disk";
import { useRisk } from "./drafts";
import { downloadText, useFile } from "./file";
import { followAddress } from "./open";

interface BannerProps {
  icon: LucideIcon;
  tone: "note" | "warning" | "error";
  text: string;
  children: ReactNode;
}

function Banner({ icon: Icon, tone, text, children }: BannerProps) {
  return (
    <div className={`banner ${tone}`} role="alert">
      <Icon size={18} aria-hidden />
      <Prose text={text} />
      {children}
    </div>
  );
}

/** What the user must know about the safety of their work, the gravest first. */
export function Banners() {
  const { isAway } = useServer();
  const { reason } = useRisk();
  const { conflict, wasRecovered } = useFile();
  const hasDoc = useEditor((state) => state.doc !== null);
  const download = hasDoc && <Button onClick={downloadText}>Download the text</Button>;
  if (reason) {
    const text = `Your changes cannot be kept: the browser’s storage is full or off, and ${reason}.`;
    return (
      <Banner icon={FileWarning} tone="error" text={text}>
        {download}
      </Banner>
    );
  }
  if (isAway) {
    const text = "The server has stopped. Your work is kept: run `halfarrow edit` again, and open the new address.";
    return (
      <Banner icon={Unplug} tone="warning" text={text}>
        {download}
      </Banner>
    );
  }
  if (conflict) {
    return (
      <Banner icon={FileWarning} tone="warning" text="The file has changed on disk, and so has the text here.">
        <Button onClick={() => showDialog("conflict")}>Choose…</Button>
      </Banner>
    );
  }
  if (!wasRecovered) return null;
  return (
    <Banner icon={History} tone="note" text="Unsaved work from last time was recovered.">
      <Button onClick={() => useFile.setState({ wasRecovered: false })}>Keep it</Button>
      <Button onClick={revert}>Discard it</Button>
    </Banner>
  );
}

export function Elsewhere() {
  const { isAway } = useServer();
  const takeBack = () => followAddress().catch(complain);
  return (
    <Dialog title="This model is open in another tab">
      <p>Your work goes on there, with any unsaved changes. You can close this tab.</p>
      {!isAway && (
        <footer>
          <Button onClick={takeBack}>Edit it here</Button>
        </footer>
      )}
    </Dialog>
  );
}
