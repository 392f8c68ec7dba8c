import type { Scene } from "../protocol";
import { useEditor } from "../state";
import { Notice } from "../theme";
import { Chooser } from "./panels/Chooser";
import { Extract } from "./panels/Extract";
import { Findings } from "./panels/Findings";
import { InPlace } from "./panels/InPlace";
import { Sidebar } from "./panels/Sidebar";
import { Toolbar } from "./panels/Toolbar";
import { Surface } from "./Surface";
import "./canvas.css";

function Empty({ scene }: { scene: Scene }) {
  if (scene.nodes.length + scene.steps.length > 0) return null;
  if (!scene.scope) return <div className="empty">This part is made of equations, and has no graph.</div>;
  return (
    <div className="empty">
      <h2>{scene.isChart ? "Draw a chart" : "Draw a bond graph"}</h2>
      {scene.isChart ? (
        <p>Drag a step here from the left, then drag the dot under it to make the next.</p>
      ) : (
        <ol>
          <li>
            Drag elements here from the left, or press <kbd>1</kbd> <kbd>0</kbd> <kbd>R</kbd> <kbd>C</kbd> <kbd>I</kbd>.
          </li>
          <li>Point at a node, and drag one of its dots to another to bond them.</li>
          <li>Click a node to set its value and to plot it.</li>
        </ol>
      )}
      <p>Or write in the text: the drawing follows.</p>
    </div>
  );
}

export function Canvas() {
  const scene = useEditor((state) => state.scene);
  const isStale = useEditor((state) => state.isSceneStale);
  if (!scene) {
    return (
      <section className="canvas" aria-label="Canvas">
        {isStale && <Notice text="the text has errors" help="the graph is drawn as soon as they are mended" />}
      </section>
    );
  }
  return (
    <section className="canvas" aria-label="Canvas" data-stale={isStale} data-open={scene.open}>
      <Sidebar />
      <div className="stage">
        <Toolbar scene={scene} />
        <div className="view">
          <Surface scene={scene} />
          <Empty scene={scene} />
          {isStale ? (
            <p className="stale" role="status">
              The text has errors. This is the last good graph.
            </p>
          ) : (
            <Findings findings={scene.findings} />
          )}
          <InPlace />
        </div>
      </div>
      <Chooser />
      <Extract />
    </section>
  );
}
