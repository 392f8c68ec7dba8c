import { CircleAlert, Info, TriangleAlert } from "lucide-react";
import type { Diagnostic } from "../protocol";
import { reveal, useLagging } from "../state";
import { Button, Notice, Prose } from "../theme";

const icons = { error: CircleAlert, warning: TriangleAlert, note: Info };

/** Counts the gravest kind that there is. */
export function ProblemCount() {
  const diagnostics = useLagging((state) => state.inspection?.diagnostics) ?? [];
  const gravest = Object.keys(icons).find((kind) => diagnostics.some(({ severity }) => severity === kind));
  if (!gravest) return null;
  return (
    <span className={`problem-count ${gravest}`}>{diagnostics.filter((it) => it.severity === gravest).length}</span>
  );
}

export function Problems() {
  const diagnostics = useLagging((state) => state.inspection?.diagnostics) ?? [];
  const text = useLagging((state) => state.inspected?.text) ?? "";
  if (diagnostics.length === 0) return <Notice text="No problems" />;
  return (
    <ul className="problems" aria-label="Problems">
      {diagnostics.map((diagnostic, k) => (
        <Problem key={k} diagnostic={diagnostic} text={text} />
      ))}
    </ul>
  );
}

function Problem({ diagnostic, text }: { diagnostic: Diagnostic; text: string }) {
  const { severity, message, help, labels, rendered } = diagnostic;
  const Icon = icons[severity];
  const range = labels.at(0)?.range;
  return (
    <li className={severity}>
      <Icon size={17} role="img" aria-hidden={false} aria-label={severity} />
      <span>
        {" "}
        {range && (
          <Button look="quiet" onClick={() => reveal(range)}>
            Line {text.slice(0, range[0]).split("\n").length}
          </Button>
        )}
      </span>
      <details>
        <summary>
          <Prose text={message} />
          {help && (
            <div className="muted">
              <Prose text={help} />
            </div>
          )}
        </summary>
        <pre>{rendered}</pre>
      </details>
    </li>
  );
}
