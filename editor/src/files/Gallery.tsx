import { FilePen, FileText, Plus } from "lucide-react";
import { useEffect, useMemo, useState } from "react";
import { download } from "../api";
import type { Session } from "../protocol";
import { Button, Prose } from "../theme";
import { pathsInBrowser } from "./drafts";
import { openFile, openNew } from "./open";

type Example = Session["examples"][number];

/** Addresses of drawings, by example. They last as long as the page. */
const drawings = new Map<string, string>();

/** Asks for one at a time, so that a click never waits behind them. */
function useDrawings(examples: Example[]) {
  const [shown, setShown] = useState(() => new Map(drawings));
  useEffect(() => {
    let isWanted = true;
    const draw = async () => {
      for (const { name, text } of examples) {
        if (!isWanted || drawings.has(name)) continue;
        const request = { doc: { path: `${name}.bond`, text }, view: "graph", format: "svg" };
        const svg = await download("show", request).then(
          (answer) => answer.blob(),
          () => null,
        );
        if (svg) drawings.set(name, URL.createObjectURL(svg));
        setShown(new Map(drawings));
      }
    };
    void draw();
    return () => void (isWanted = false);
  }, [examples]);
  return shown;
}

export function Gallery({ session }: { session: Session }) {
  const [query, setQuery] = useState("");
  const simplestFirst = useMemo(() => session.examples.toSorted((a, b) => a.text.length - b.text.length), [session]);
  const pictures = useDrawings(simplestFirst);
  const fits = (text: string) =>
    text.replaceAll("_", " ").toLowerCase().includes(query.replaceAll("_", " ").toLowerCase());
  const drafts = new Set([...session.drafts, ...pathsInBrowser()]);
  const files = [...new Set([...drafts, ...session.files, ...session.foreign])].filter(fits);
  const examples = simplestFirst.filter(({ name, summary }) => fits(`${name} ${summary}`));
  return (
    <main className="gallery">
      <header>
        <div>
          <h1>Draw a bond graph, and watch it run</h1>
          <p className="muted">Begin with an empty page, one of your models, or a copy of an example.</p>
        </div>
        <input
          className="field"
          type="search"
          placeholder="Search"
          aria-label="Search models and examples"
          value={query}
          onChange={({ target }) => setQuery(target.value)}
        />
        <Button look="primary" icon={Plus} onClick={() => openNew()}>
          New model
        </Button>
      </header>
      {files.length > 0 && (
        <section aria-label="Your models">
          <h2>Models in {session.folder}</h2>
          <div className="file-list">
            {files.map((path) => (
              <button key={path} className="card" title={path} onClick={() => openFile(path)}>
                {drafts.has(path) ? <FilePen size={18} aria-hidden /> : <FileText size={18} aria-hidden />}
                <span>{path}</span>
                {drafts.has(path) && <small>unsaved work</small>}
              </button>
            ))}
          </div>
        </section>
      )}
      {examples.length > 0 && (
        <section aria-label="Examples">
          <h2>Examples</h2>
          <div className="example-list">
            {examples.map(({ name, summary }) => (
              <button key={name} className="card" onClick={() => openNew(name)}>
                <span className="thumbnail">{pictures.has(name) && <img src={pictures.get(name)} alt="" />}</span>
                <b className="mono">{name}</b>
                <Prose text={summary} />
              </button>
            ))}
          </div>
        </section>
      )}
      {files.length + examples.length === 0 && <p className="muted">Nothing matches.</p>}
    </main>
  );
}
