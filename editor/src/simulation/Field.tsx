import { type ComponentProps, useState } from "react";
import { complain } from "../state";

interface FieldProps extends Omit<ComponentProps<"input">, "value"> {
  value: string;
  /** Takes what was typed, or says what is wrong with it. */
  onEnter: (text: string) => string | void;
}

/** Its text counts on Enter, and on leaving it. Escape takes it back. */
export function Field({ value, onEnter, className = "", ...rest }: FieldProps) {
  const [draft, setDraft] = useState<{ text: string; isWrong?: boolean } | null>(null);
  const enter = (keepsWrong: boolean) => {
    const problem = draft && draft.text !== value && onEnter(draft.text.trim());
    if (problem) complain(problem);
    setDraft(problem && keepsWrong ? { ...draft, isWrong: true } : null);
  };
  return (
    <input
      className={`field number ${className}`}
      value={draft?.text ?? value}
      aria-invalid={draft?.isWrong}
      autoComplete="off"
      spellCheck={false}
      onChange={(event) => setDraft({ text: event.target.value })}
      onBlur={() => enter(false)}
      onKeyDown={({ key }) => (key === "Enter" ? enter(true) : key === "Escape" && setDraft(null))}
      {...rest}
    />
  );
}
