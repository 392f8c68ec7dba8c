import { type ComponentProps, useRef, useState } from "react";
import { focusSurface } from "../viewport";

interface FieldProps extends ComponentProps<"input"> {
  value: string;
  /** Resolves with null if the text is refused, which then stays in the field to be mended. */
  commit: (text: string) => Promise<unknown>;
  onLeave?: () => void;
}

/** Hands in its text on Enter or when it is left. Enter and Escape go back to the drawing. */
export function Field({ value, commit, onLeave, className = "", ...rest }: FieldProps) {
  const [draft, setDraft] = useState<string | null>(null);
  const [refused, setRefused] = useState<string | null>(null);
  const isDropped = useRef(false);

  async function leave(input: HTMLInputElement, isByKey: boolean) {
    const text = input.value.trim();
    const isNew = !isDropped.current && text !== value && (isByKey || text !== refused);
    const isRefused = isNew && (await commit(text)) === null;
    if (isRefused && isByKey) input.focus();
    setRefused(isRefused ? text : null);
    if (!isRefused) setDraft((now) => (now?.trim() === text ? null : now));
    if (!isRefused || !isByKey) onLeave?.();
  }

  const isLeftByKey = useRef(false);
  return (
    <input
      {...rest}
      className={`field ${className}`}
      value={draft ?? value}
      aria-invalid={draft !== null && draft.trim() === refused}
      autoComplete="off"
      spellCheck={false}
      onChange={({ target }) => setDraft(target.value)}
      onFocus={() => (isDropped.current = isLeftByKey.current = false)}
      onBlur={({ target }) => void leave(target, isLeftByKey.current)}
      onKeyDown={(event) => {
        if (!["Enter", "Escape"].includes(event.key) || event.nativeEvent.isComposing) return;
        event.preventDefault();
        [isLeftByKey.current, isDropped.current] = [true, event.key === "Escape"];
        focusSurface();
      }}
    />
  );
}
