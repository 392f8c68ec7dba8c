// The rows that the properties of all kinds of item are made of.

import type { ReactNode } from "react";
import type { Property } from "../../protocol";
import { edit, plottedOf, togglePlotted, useEditor } from "../../state";
import { Prose } from "../../theme";
import { rename } from "../actions/items";
import { keepPlotted } from "../actions/plotting";
import type { Item } from "../figures/drawing";
import { Field } from "./Field";

export function Row({ label, unit, children }: { label: string; unit?: string | null; children: ReactNode }) {
  return (
    <label className="row">
      <span>{label}</span>
      {unit && <span className="unit">{unit}</span>}
      {children}
    </label>
  );
}

export function NameRow({ item }: { item: Item }) {
  return (
    <Row label="Name">
      <Field aria-label="Name" value={item.id} commit={(text) => rename(item, text)} />
    </Row>
  );
}

export function PropertyRow({ owner, property }: { owner: string; property: Property }) {
  const { name, text, value, unit, description } = property;
  const shown = value === null ? null : Number(value.toPrecision(6));
  const isPlain = shown === null || shown === parseFloat(text ?? property.default ?? "0");
  return (
    <Row label={name} unit={unit}>
      <Field
        className="mono"
        aria-label={name}
        data-property={name}
        value={text ?? ""}
        placeholder={property.default ?? undefined}
        commit={(text) => edit([{ op: "set", name: owner, property: name, text: text || null }])}
      />
      {(description || !isPlain) && (
        <small>
          {!isPlain && <b>{`= ${shown} ${unit ?? ""}`}</b>}
          {description && <Prose text={description} />}
        </small>
      )}
    </Row>
  );
}

/** Puts single variables on the plot, and takes them off. */
export function PlotRow({ variables }: { variables: { label: string; path: string }[] }) {
  const plotted = useEditor(plottedOf);
  if (variables.length === 0) return null;
  const toggle = (path: string) => {
    keepPlotted();
    togglePlotted([path]);
  };
  return (
    <div className="chips" role="group" aria-label="Plot">
      <span>Plot</span>
      {variables.map(({ label, path }) => (
        <button
          key={label}
          type="button"
          className="button"
          title={path}
          aria-pressed={plotted.includes(path)}
          onClick={() => toggle(path)}
        >
          {label}
        </button>
      ))}
    </div>
  );
}
