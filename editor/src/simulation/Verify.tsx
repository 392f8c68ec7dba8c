import { CircleCheck, CircleHelp, CircleX, RefreshCw } from "lucide-react";
import { useState } from "react";
import { useEditor } from "../state";
import { Button, Notice, Prose } from "../theme";
import { ShowInText } from "./Remarks";
import { Trace } from "./Trace";
import { type Check, useVerdicts } from "./verification";
import "./verify.css";

const verdictLooks = {
  fails: { icon: CircleX, word: "Fails" },
  unknown: { icon: CircleHelp, word: "Unknown" },
  holds: { icon: CircleCheck, word: "Holds" },
};

export function Verify() {
  const isShown = useEditor(({ panel }) => panel === "verify");
  const { verdicts, isCurrent, again } = useVerdicts(isShown);
  const [chosen, setChosen] = useState<Check | null>(null);
  if (!isShown) return null;

  const having = (verdict: string) => verdicts?.checks.filter((check) => check.verdict === verdict) ?? [];
  const [failing, unknown, holding] = Object.keys(verdictLooks).map(having);
  const checks = [...failing, ...unknown, ...holding];
  const traced = checks.find((check) => check === chosen) ?? checks.find(({ trace }) => trace.length > 0);
  const tally = `${holding.length} proved, ${failing.length} failed, ${unknown.length} unknown`;
  const problem = verdicts?.problems.find(({ severity }) => severity === "error");
  return (
    <div className="verify">
      <div className="bar">
        <Button icon={RefreshCw} disabled={!isCurrent} onClick={again}>
          Verify again
        </Button>
        <span role="status" aria-label="Verification" className="muted">
          {!isCurrent ? "Verifying…" : problem ? "Not verified" : tally}
        </span>
      </div>
      {problem && <Notice text={problem.message} help={problem.help} />}
      {verdicts && !problem && (
        <div className="verify-body" data-stale={!isCurrent}>
          <ul className="checks" aria-label="Checks">
            {checks.map((check, k) => {
              const { icon: Icon, word } = verdictLooks[check.verdict];
              return (
                <li key={k} aria-current={check === traced}>
                  <span className={`verdict ${check.verdict}`}>
                    <Icon size={16} aria-hidden /> {word}
                  </span>
                  <div>
                    <Prose text={check.message} />
                    {check.reason && (
                      <div className="muted">
                        <Prose text={check.reason} />
                      </div>
                    )}
                  </div>
                  {check.trace.length > 0 && check !== traced && (
                    <Button look="quiet" className="link" onClick={() => setChosen(check)}>
                      Show trace
                    </Button>
                  )}
                  <ShowInText range={check.range} text={verdicts.doc.text} />
                </li>
              );
            })}
          </ul>
          {traced && <Trace key={JSON.stringify(traced.trace)} trace={traced.trace} />}
        </div>
      )}
    </div>
  );
}
