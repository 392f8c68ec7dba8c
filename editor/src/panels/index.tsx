import { Download } from "lucide-react";
import type { ReactNode } from "react";
import { showExport } from "../frame/dialogs";
import { showPanel, useLagging } from "../state";
import { Button, Notice, Prose } from "../theme";
import { BodePlot } from "./BodePlot";
import { Choices, useChoices } from "./choices";
import "./panels.css";
import { Typeset } from "./Typeset";
import { useShown } from "./useShown";
import { views } from "./views";

const forms = ["ode", "dae", "ss", "descriptor", "ph", "linearize", "causality", "structure", "parameters"];
const [page, pageAndData] = [["html"], ["html", "json"]];

function Unrunnable() {
  const hasErrors = useLagging((state) => state.inspection?.diagnostics.some(({ severity }) => severity === "error"));
  const isEmpty = useLagging((state) => !state.doc?.text.trim());
  if (isEmpty || !hasErrors) return <Notice text="Draw a model, or write one, to see this" />;
  return (
    <Notice text="This needs a model without errors">
      <Button onClick={() => showPanel("problems")}>Show the problems</Button>
    </Notice>
  );
}

function ViewPanel({ view, children }: { view: string; children?: ReactNode }) {
  const { shown, isBusy } = useShown(view, view === "bode" ? pageAndData : page);
  const isStale = useLagging((state) => state.runnable !== null && state.inspection?.canRun === false);
  const [html, json] = shown?.texts ?? [];
  return (
    <>
      <div className="bar">
        {children}
        <Choices view={view} />
        <span className="spacer" />
        {isStale && <span className="stale-note">From the last model without errors</span>}
        <Button
          look="quiet"
          icon={Download}
          aria-label={`Export: ${views[view].title}`}
          onClick={() => showExport(view)}
        >
          Export
        </Button>
      </div>
      {shown && shown.remarks.length > 0 && (
        <div className="shown-remarks" role="note">
          {shown.remarks.map((text, k) => (
            <div key={k}>
              <Prose text={text} />
            </div>
          ))}
        </div>
      )}
      <div className="shown" aria-busy={isBusy} data-stale={isStale}>
        {!shown && (isBusy ? <Notice text="Working…" /> : <Unrunnable />)}
        {shown?.refusal && <Notice text={shown.refusal.message} help={shown.refusal.help} />}
        {json && <BodePlot json={json} />}
        {html && <Typeset html={html} />}
      </div>
    </>
  );
}

export function Equations() {
  const form = useChoices((chosen) => chosen.form);
  return (
    <ViewPanel view={form}>
      <select
        className="field"
        aria-label="Form"
        value={form}
        onChange={({ target }) => useChoices.setState({ form: target.value })}
      >
        {forms.map((name) => (
          <option key={name} value={name}>
            {views[name].title}
          </option>
        ))}
      </select>
    </ViewPanel>
  );
}

export const TransferFunction = () => <ViewPanel view="tf" />;

export const Bode = () => <ViewPanel view="bode" />;
