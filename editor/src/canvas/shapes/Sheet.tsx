import { type ComponentType, memo } from "react";
import type { Scene } from "../../protocol";
import { useEditor } from "../../state";
import { drawingOf, type Kind } from "../figures/drawing";
import { useCanvas } from "../state";
import { StepShape, TransitionShape } from "./chart";
import type { ShapeProps } from "./common";
import { Gestures } from "./Gestures";
import { BondShape, NodeShape, SignalShape } from "./graph";
import { PowerFlow } from "./PowerFlow";
import "./shapes.css";

interface LayerProps<Figure> {
  kind: Kind;
  figures: Figure[];
  Shape: ComponentType<ShapeProps<Figure>>;
}

function Layer<Figure extends { id: string }>({ kind, figures, Shape }: LayerProps<Figure>) {
  const selected = new Set(useEditor((state) => state.selection[kind]));
  return (
    <g>
      {figures.map((figure) => (
        <Shape key={figure.id} figure={figure} isSelected={selected.has(figure.id)} />
      ))}
    </g>
  );
}

/** The whole drawing, in the coordinates of `layout`. */
export const Sheet = memo(function Sheet({ scene }: { scene: Scene }) {
  const moved = useCanvas((state) => state.moved);
  const drawing = drawingOf(scene, moved);
  return (
    <svg className="drawing" width={1} height={1} role="group">
      <Layer kind="signals" figures={drawing.signals} Shape={SignalShape} />
      <Layer kind="bonds" figures={drawing.bonds} Shape={BondShape} />
      <PowerFlow nodes={drawing.nodes} bonds={drawing.bonds} />
      <Layer kind="transitions" figures={drawing.transitions} Shape={TransitionShape} />
      <Layer kind="nodes" figures={drawing.nodes} Shape={NodeShape} />
      <Layer kind="steps" figures={drawing.steps} Shape={StepShape} />
      <Gestures drawing={drawing} />
    </svg>
  );
});
