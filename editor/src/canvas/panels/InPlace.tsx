import { rename } from "../actions/items";
import { changeTransition, transitionNow } from "../actions/transitions";
import { isSame, type Item, spotOf } from "../figures/drawing";
import { drawingNow, useCanvas } from "../state";
import { useViewport } from "../viewport";
import { Field } from "./Field";

function takeFocus(input: HTMLInputElement | null) {
  input?.focus({ preventScroll: true });
  input?.select();
}

function Typing({ item }: { item: Item }) {
  const view = useViewport((state) => state.view);
  const spot = spotOf(drawingNow(), item);
  if (!spot) return null;
  const [left, top] = view.apply(spot.at);
  const transition = item.kind === "transitions" ? transitionNow(item.id) : undefined;
  return (
    <Field
      ref={takeFocus}
      className={transition ? "in-place condition" : "in-place"}
      style={{ left, top }}
      aria-label={transition ? "New condition" : "New name"}
      placeholder={transition && "condition, such as time > 1"}
      value={transition?.condition ?? item.id}
      commit={(text) => (transition ? changeTransition(item.id, () => ({ condition: text })) : rename(item, text))}
      onLeave={() => isSame(useCanvas.getState().typing, item) && useCanvas.setState({ typing: null })}
    />
  );
}

/** The field in which a name or a condition is typed on the drawing. */
export function InPlace() {
  const item = useCanvas((state) => state.typing);
  return item && <Typing key={`${item.kind} ${item.id}`} item={item} />;
}
