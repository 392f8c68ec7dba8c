import { ChevronDown, ChevronRight, ChevronUp, Crosshair } from "lucide-react";
import { useState } from "react";
import type { Finding } from "../../protocol";
import { useEditor } from "../../state";
import { IconButton, Prose } from "../../theme";
import { enclosing } from "../figures/geometry";
import { concerns, gravestFirst, marks } from "../figures/marks";
import { drawingNow, selectItems } from "../state";
import { bringIntoSight } from "../viewport";

function show(finding: Finding) {
  const spots = drawingNow().spots.filter((spot) => concerns(finding, spot));
  selectItems(spots);
  if (spots.length) bringIntoSight(enclosing(spots));
}

export function Explanation({ finding: { kind, message, help }, isBrief }: { finding: Finding; isBrief?: boolean }) {
  return (
    <div className="explanation" data-mark={kind}>
      <strong>{marks[kind].title}</strong> <Prose text={message} />
      {help && !isBrief && (
        <p className="muted">
          <Prose text={help} />
        </p>
      )}
    </div>
  );
}

/** Explains the marks on the graph, one at a time. */
export function Findings({ findings }: { findings: Finding[] }) {
  const [turn, setTurn] = useState(0);
  const [isBrief, setBrief] = useState(true);
  const isEmpty = useEditor(({ scene }) => !scene?.nodes.length && !scene?.steps.length && !scene?.isChart);
  if (findings.length === 0 || isEmpty) return null;
  const index = turn % findings.length;
  const finding = gravestFirst(findings)[index];
  return (
    <aside className="findings" aria-label="Findings" data-mark={finding.kind}>
      <Explanation finding={finding} isBrief={isBrief} />
      {findings.length > 1 && (
        <>
          <small className="muted">
            {index + 1} of {findings.length}
          </small>
          <IconButton icon={ChevronRight} label="Next finding" onClick={() => setTurn(index + 1)} />
        </>
      )}
      {finding.nodes.length + finding.bonds.length > 0 && (
        <IconButton icon={Crosshair} label="Select what it concerns" onClick={() => show(finding)} />
      )}
      {finding.help && (
        <IconButton
          icon={isBrief ? ChevronUp : ChevronDown}
          label={isBrief ? "Show what to do" : "Hide what to do"}
          onClick={() => setBrief(!isBrief)}
        />
      )}
    </aside>
  );
}
