import { X } from "lucide-react";
import type { ReactNode } from "react";
import type { Scene, SceneBond, SceneNode, SceneSignal, SceneStep, SceneTransition } from "../../protocol";
import { edit, useLagging } from "../../state";
import { Button } from "../../theme";
import { endText, plainType } from "../actions/bonds";
import { changeTransition } from "../actions/transitions";
import { onSelection } from "../commands";
import type { Item } from "../figures/drawing";
import { concerns } from "../figures/marks";
import { itemsOf, nodeNow, useIsEditable } from "../state";
import { Field } from "./Field";
import { Explanation } from "./Findings";
import { NameRow, PlotRow, PropertyRow, Row } from "./rows";
import { ActionButton } from "./Toolbar";

/** Types that can take each other's place and keep their bonds. */
const families = [
  ["0", "1"],
  ["R", "C", "I"],
  ["Se", "Sf"],
  ["TF", "GY"],
  ["De", "Df"],
];

/** Properties that are folded away until they are given. */
const rare = ["law", "on_when", "off_when", "initially"];

function Fields({ isGenerated, children }: { isGenerated: boolean; children: ReactNode }) {
  const isEditable = useIsEditable();
  return (
    <fieldset disabled={!isEditable || isGenerated}>
      {isGenerated && <p className="muted">This is generated, and is edited in the text.</p>}
      {children}
    </fieldset>
  );
}

function NodeRows({ node }: { node: SceneNode }) {
  const { id, type, role, path } = node;
  const family = families.find((types) => role !== "component" && types.includes(plainType(type)));
  const paths = new Set([...node.variables, ...node.outputs.map((output) => (output ? `${path}.${output}` : path))]);
  const label = (variable: string) => (variable.startsWith(`${path}.`) ? variable.slice(path.length + 1) : variable);
  const rows = (areRare: boolean) =>
    node.properties
      .filter(({ name, text }) => areRare === (text === null && role !== "component" && rare.includes(name)))
      .map((property) => <PropertyRow key={property.name} owner={id} property={property} />);
  return (
    <>
      {" "}
      <Fields isGenerated={node.isGenerated}>
        <div className="pair">
          {family && (
            <Row label="Type">
              <select
                className="field"
                aria-label="Type"
                value={type}
                onChange={({ target }) => void edit([{ op: "retype", name: id, type: target.value }])}
              >
                {[...new Set([...family, type])].map((each) => (
                  <option key={each}>{each}</option>
                ))}
              </select>
            </Row>
          )}
          <NameRow item={{ kind: "nodes", id }} />
        </div>
        {rows(false)}
        <details>
          <summary>More</summary>
          {rows(true)}
          <Row label="Description">
            <Field value={node.description ?? ""} commit={(text) => edit([{ op: "describe", name: id, text }])} />
          </Row>
        </details>
      </Fields>
      {role !== "chart" && <PlotRow variables={[...paths].map((path) => ({ label: label(path), path }))} />}
    </>
  );
}

function BondRows({ bond: { from, to, stroke, dependsOnMode, variables } }: { bond: SceneBond }) {
  const [giver, taker] = (stroke === "to" ? [from, to] : [to, from]).map(endText);
  return (
    <>
      <p>
        Power is positive from <code>{endText(from)}</code> to <code>{endText(to)}</code>.
      </p>
      {stroke && (
        <p>
          <code>{giver}</code> sets the effort, and <code>{taker}</code> the flow.
        </p>
      )}
      {dependsOnMode && <p className="muted">That changes with the positions of the switches.</p>}
      <PlotRow variables={Object.entries(variables ?? {}).flatMap(([label, path]) => (path ? { label, path } : []))} />
    </>
  );
}

function SignalRows({ signal: { from, to, property: name } }: { signal: SceneSignal }) {
  const target = nodeNow(to);
  const property = target?.properties.find((each) => each.name === name);
  return (
    <Fields isGenerated={target?.isGenerated ?? false}>
      <p>
        <code>{to}</code> reads <code>{from}</code>
        {property ? "." : " in an equation of the text."}
      </p>
      {property && <PropertyRow owner={to} property={property} />}
    </Fields>
  );
}

function StepRows({ step: { id, isInitial, properties, isGenerated } }: { step: SceneStep }) {
  return (
    <Fields isGenerated={isGenerated}>
      <NameRow item={{ kind: "steps", id }} />
      <label className="check">
        <input
          type="checkbox"
          checked={isInitial}
          onChange={({ target }) => void edit([{ op: "setInitial", name: id, isInitial: target.checked }])}
        />
        Initial step
      </label>
      {properties.map((property) => (
        <PropertyRow key={property.name} owner={id} property={property} />
      ))}
    </Fields>
  );
}

function TransitionRows({ transition }: { transition: SceneTransition }) {
  const { id, condition, isGenerated } = transition;
  return (
    <Fields isGenerated={isGenerated}>
      <Row label="Condition">
        <Field
          className="mono"
          value={condition}
          placeholder="always"
          commit={(condition) => changeTransition(id, () => ({ condition }))}
        />
      </Row>
      {(["from", "to"] as const).map((end) => (
        <div key={end} className="chips">
          <span>{end === "from" ? "From" : "To"}</span>
          {transition[end].length === 1 ? (
            <code>{transition[end]}</code>
          ) : (
            transition[end].map((step) => (
              <Button
                key={step}
                icon={X}
                aria-label={`Remove the branch ${end} ${step}`}
                onClick={() =>
                  void changeTransition(id, (now) => ({ [end]: now[end].filter((each) => each !== step) }))
                }
              >
                {step}
              </Button>
            ))
          )}
        </div>
      ))}
    </Fields>
  );
}

function described(scene: Scene, { kind, id }: Item): [string, ReactNode] | undefined {
  const own = <T extends { id: string }>(all: T[]) => all.filter((each) => each.id === id);
  const views: Record<Item["kind"], () => [string, ReactNode][]> = {
    nodes: () => own(scene.nodes).map((node) => [`${node.type} : ${id}`, <NodeRows node={node} />]),
    bonds: () => own(scene.bonds).map((bond) => ["Bond", <BondRows bond={bond} />]),
    signals: () => own(scene.signals).map((signal) => ["Signal line", <SignalRows signal={signal} />]),
    steps: () => own(scene.steps).map((step) => [`Step ${id}`, <StepRows step={step} />]),
    transitions: () => own(scene.transitions).map((each) => ["Transition", <TransitionRows transition={each} />]),
  };
  return views[kind]()[0];
}

export function Properties() {
  const scene = useLagging((state) => state.scene);
  const items = itemsOf(useLagging((state) => state.selection));
  useIsEditable();
  if (!scene || items.length === 0) return <p className="properties muted">Select something in the drawing.</p>;
  const [item] = items;
  const [title, rows] = (items.length === 1 && described(scene, item)) || [`${items.length} selected`, null];
  const findings = rows ? scene.findings.filter((finding) => concerns(finding, item)) : [];
  return (
    <section className="properties" aria-label="Properties">
      <h2>{title}</h2>
      <div className="actions">
        {onSelection.map(
          (action) => action.icon && action.when() && <ActionButton key={action.label} action={action} />,
        )}
      </div>
      <div key={`${scene.open} ${item.kind} ${item.id}`}>{rows}</div>
      {findings.map((finding, k) => (
        <Explanation key={k} finding={finding} />
      ))}
    </section>
  );
}
