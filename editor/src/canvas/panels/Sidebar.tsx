import { memo, type ReactNode, useId } from "react";

import type { Part } from "../../protocol";
import { useEditor } from "../../state";
import { addPart, elementKeys, partsOf } from "../actions/parts";
import { carry } from "../gestures";
import { useCanvas, useIsEditable } from "../state";
import { focusSurface } from "../viewport";
import { Properties } from "./Properties";
import { matching, useSearch } from "./search";
import "./sidebar.css";

const AT_HAND = [...Object.keys(elementKeys), "De", "Df"];

function add(part: Part) {
  focusSurface();
  void addPart(part);
}

/** Follows the pointer from the palette to the canvas. */
function Carried() {
  const carried = useCanvas((state) => state.carried);
  if (!carried) return null;
  return (
    <div className="carried" style={{ left: carried.client[0], top: carried.client[1] }}>
      {carried.part.type}
    </div>
  );
}

function Elements({ parts }: { parts: Part[] }) {
  const elements = AT_HAND.flatMap((type) => parts.find((part) => part.type === type) ?? []);
  if (elements.length === 0) return null;
  return (
    <div className="elements" role="group" aria-label="Elements">
      {elements.map((part) => (
        <button
          key={part.type}
          type="button"
          className="button"
          aria-label={`Add ${part.type}`}
          title={elementKeys[part.type] ? `${part.summary} (${elementKeys[part.type].toUpperCase()})` : part.summary}
          onPointerDown={(event) => carry(part, event)}
          onClick={() => add(part)}
        >
          {part.type}
        </button>
      ))}
    </div>
  );
}

function Tab({ name, children }: { name: "parts" | "properties"; children: ReactNode }) {
  const isShown = useCanvas((state) => state.tab === name);
  return (
    <button type="button" aria-pressed={isShown} onClick={() => useCanvas.setState({ tab: name })}>
      {children}
    </button>
  );
}

/** The list of parts is long, so it is only hidden, and is not rendered again when the tab changes. */
function Pages({ isSearching, children }: { isSearching: boolean; children: ReactNode }) {
  const showsParts = useCanvas((state) => state.tab === "parts") || isSearching;
  return (
    <>
      <div className="page" hidden={!showsParts}>
        {children}
      </div>
      {!showsParts && <Properties />}
    </>
  );
}

/** The palette, and the properties of the selection. They share one column, so that neither covers the drawing. */
export const Sidebar = memo(function Sidebar() {
  const id = useId();
  const parts = useEditor(partsOf);
  const isEditable = useIsEditable();
  const listed = parts.filter(({ type }) => !AT_HAND.includes(type));
  const find = (query: string) =>
    query ? matching(parts, query, ({ type, summary, group }) => [type, `${summary} ${group}`]) : listed;
  const { query, search, found, field, option } = useSearch(id, find, (part) => {
    search("");
    if (isEditable) add(part);
  });

  return (
    <div className="sidebar">
      <fieldset className="palette" aria-label="Palette" disabled={!isEditable}>
        <input
          {...field}
          type="search"
          aria-label="Search parts"
          placeholder="Search parts"
          onFocus={() => useCanvas.setState({ tab: "parts" })}
          onKeyUp={({ key }) => key === "Escape" && focusSurface()}
        />
        <Elements parts={parts} />
      </fieldset>
      <div className="tabs">
        <Tab name="parts">Library</Tab>
        <Tab name="properties">Properties</Tab>
      </div>
      <Pages isSearching={query !== ""}>
        <div id={id} className="parts" role="listbox" aria-label="Parts" aria-disabled={!isEditable}>
          {found.map((part, k) => (
            <div key={part.type} role="presentation">
              {!query && part.group !== found[k - 1]?.group && <h3 aria-hidden>{part.group}</h3>}
              <div
                {...option(k)}
                aria-label={part.type}
                title={part.summary}
                onPointerDown={(event) => isEditable && carry(part, event)}
              >
                <span>{part.type}</span>
                <small>{part.summary}</small>
              </div>
            </div>
          ))}
          {found.length === 0 && <p className="muted">No part matches.</p>}
        </div>
      </Pages>
      <Carried />
    </div>
  );
});
