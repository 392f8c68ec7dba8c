import { type LucideIcon, X } from "lucide-react";
import { type ComponentProps, memo, type ReactNode, useId, useLayoutEffect, useRef } from "react";
import { keyCaps } from "../state/commands";

interface ButtonProps extends ComponentProps<"button"> {
  look?: "plain" | "primary" | "quiet";
  icon?: LucideIcon;
}

const Picture = memo(function Picture({ icon: Icon }: { icon: LucideIcon }) {
  return <Icon size={16} aria-hidden />;
});

export function Button({ look = "plain", icon, className = "", children, ...rest }: ButtonProps) {
  return (
    <button type="button" className={`button ${look} ${className}`} {...rest}>
      {icon && <Picture icon={icon} />}
      {children}
    </button>
  );
}

/** `label` is for screen readers and the tooltip, which also names the shortcut. */
export function IconButton({ label, keys, ...rest }: ButtonProps & { icon: LucideIcon; label: string; keys?: string }) {
  const title = keys ? `${label} (${keyCaps(keys).join("+")})` : label;
  return <Button look="quiet" className="icon" aria-label={label} title={title} {...rest} />;
}

/** Shortcuts that do the same. */
export function Keys({ keys }: { keys: string[] }) {
  const arrows = keys.filter((each) => each.includes("Arrow"));
  const shown = arrows.length === 4 ? [arrows[0].replace(/Arrow\w+/, "Arrows")] : keys;
  return (
    <span className="keys">
      {shown.map((each) => (
        <kbd key={each}>{keyCaps(each).join("+")}</kbd>
      ))}
    </span>
  );
}

/** A message of the server's as a sentence. Every second piece was in backquotes, and is code. */
export function piecesOf(text: string) {
  return text.replace(/^[a-z](?=[a-z]*[ ,:])/, (letter) => letter.toUpperCase()).split(/`([^`]*)`/);
}

export function Prose({ text }: { text: string }) {
  const pieces = piecesOf(text);
  return <span className="prose">{pieces.map((piece, k) => (k % 2 ? <code key={k}>{piece}</code> : piece))}</span>;
}

/** Stands in the middle of a pane that has nothing else to show. */
export function Notice({ text, help, children }: { text: string; help?: string | null; children?: ReactNode }) {
  return (
    <div className="notice">
      <p>
        <Prose text={text} />
      </p>
      {help && (
        <p>
          <Prose text={help} />
        </p>
      )}
      {children}
    </div>
  );
}

interface DialogProps {
  title: string;
  isWide?: boolean;
  /** Without it, the dialog cannot be dismissed. */
  onClose?: () => void;
  children: ReactNode;
}

/** Modal for as long as it is mounted. The focus starts on what has `data-autofocus`. Buttons go in a `<footer>`. */
export function Dialog({ title, isWide, onClose, children }: DialogProps) {
  const ref = useRef<HTMLDialogElement>(null);
  const id = useId();
  useLayoutEffect(() => {
    const dialog = ref.current!;
    dialog.showModal();
    dialog.querySelector<HTMLElement>("[data-autofocus]")?.focus();
    return () => dialog.close();
  }, []);
  return (
    <dialog
      ref={ref}
      className={isWide ? "dialog wide" : "dialog"}
      aria-labelledby={id}
      onCancel={onClose}
      onClose={({ currentTarget }) => currentTarget.isConnected && (onClose ? onClose() : currentTarget.showModal())}
    >
      <header>
        <h2 id={id}>{title}</h2>
        {onClose && <IconButton icon={X} label="Close" onClick={onClose} />}
      </header>
      {children}
    </dialog>
  );
}
