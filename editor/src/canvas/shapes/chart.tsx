import type { Point } from "../../protocol";
import { useEditor } from "../../state";
import type { StepFigure, TransitionFigure } from "../figures/chart";
import { arrowhead, grown, path, rect } from "../figures/geometry";
import { itemAttributes, Notes, shape, type ShapeProps, translate } from "./common";

const words = { plain: "Step", initial: "Initial step", macro: "Macro-step", enclosing: "Enclosing step" };

/** The lines inside a step's frame that tell its kind. */
function ornament({ kind, isInitial, half }: StepFigure) {
  const [x, y] = isInitial ? [half[0] - 3.5, half[1] - 3.5] : half;
  const macro = `M${-x} ${5 - y}H${x}M${-x} ${y - 5}H${x}`;
  const enclosing = `M${-x} ${9 - y}l9 -9M${x} ${9 - y}l-9 -9M${-x} ${y - 9}l9 9M${x} ${y - 9}l-9 9`;
  return (isInitial ? `M${-x} ${-y}H${x}V${y}H${-x}Z` : "") + { plain: "", initial: "", macro, enclosing }[kind];
}

export const StepShape = shape(function StepShape({ figure, isSelected }: ShapeProps<StepFigure>) {
  const { id, kind, isInitial, half, actions, actionBox, mark, isGenerated } = figure;
  const isActive = useEditor((state) => state.snapshot?.activeSteps.includes(figure.path) ?? false);
  const box = { at: [0, 0] as Point, half };
  return (
    <g
      {...itemAttributes(
        { kind: "steps", id },
        `${words[kind]} ${id}${isInitial && kind !== "initial" ? ", initial" : ""}${isActive ? ", active" : ""}`,
        isSelected,
        mark,
      )}
      className="step"
      transform={translate(figure.at)}
      data-step={id}
      data-active={isActive}
    >
      {isGenerated && <rect className="copy" {...rect({ at: [3, -3], half })} />}
      {actionBox && (
        <>
          <path className="line" d={`M${half[0]} 0H${rect(actionBox).x}`} />
          <rect className="actions" {...rect(actionBox)} />
          <Notes lines={actions} at={[rect(actionBox).x + 7, 0]} className="start" />
        </>
      )}
      <rect className="frame" {...rect(box)} />
      <path className="line" d={ornament(figure)} />
      {isSelected && <rect className="halo" {...rect(grown(box, 3))} rx={3} />}
      <text y={isActive ? -3 : 0}>{figure.name}</text>
      {isActive && <circle className="token" cy={9.5} r={3} />}
    </g>
  );
});

export const TransitionShape = shape(function TransitionShape({ figure, isSelected }: ShapeProps<TransitionFigure>) {
  const { id, from, to, condition, lines, links, bars, arrows, extent } = figure;
  const [x, y] = figure.at;
  const label = `Transition from ${from.join(", ")} to ${to.join(", ")}${condition && ` when ${condition}`}`;
  return (
    <g
      {...itemAttributes({ kind: "transitions", id }, label, isSelected, figure.mark)}
      className="transition"
      data-transition={id}
      data-from={from.join(" ")}
      data-to={to.join(" ")}
    >
      <path className="reach" d={path(...links)} />
      <rect className="frame" {...rect(grown(extent, 2))} rx={4} />
      <path className="line" d={path(...links, ...bars)} />
      <path className="head" d={path(...arrows.map((tip) => arrowhead(tip, [0, -1], 10)))} />
      <path className="line crossbar" d={`M${x - 11} ${y}h22`} />
      <Notes lines={condition ? lines : ["1"]} at={[x + 18, y]} className={condition ? "start" : "start always"} />
    </g>
  );
});
