import type { Range } from "../protocol";
import { reveal, useEditor } from "../state";
import { Button, Prose } from "../theme";
import { useRuns } from "./store";

/** Offered for as long as the text has not changed before the range's end. */
export function ShowInText({ range, text }: { range: Range | null | undefined; text: string }) {
  const isValid = useEditor(({ doc }) => range && doc?.text.startsWith(text.slice(0, range[1])));
  if (!range || !isValid) return null;
  return (
    <Button look="quiet" className="link" onClick={() => reveal(range)}>
      Show in text
    </Button>
  );
}

/** What the run has to say, other than what is already marked in the text. */
export function Remarks() {
  const run = useRuns(({ shown }) => (shown?.ending ? shown : null));
  const known = useEditor(({ runnable }) => runnable?.inspection.diagnostics);
  const errors = run?.diagnostics.filter(({ severity }) => severity === "error") ?? [];
  const others = run?.diagnostics.filter(
    ({ severity, message }) => severity !== "error" && !known?.some((it) => it.message === message),
  );
  const remarks = [...errors, ...(others ?? [])];
  if (!run || remarks.length === 0) return null;
  return (
    <div className="remarks" role={errors.length ? "alert" : "note"} aria-label="Messages of the run">
      {remarks.map(({ severity, message, help, labels }, k) => (
        <p key={k} className={severity}>
          <strong>
            <Prose text={message} />
          </strong>
          <ShowInText range={labels[0]?.range} text={run.order.doc.text} />
          {help && <Prose text={help} />}
        </p>
      ))}
    </div>
  );
}
