// Shows a page from `show`. The server escapes users' text; even so, only known elements and attributes are copied.

import { createElement, type ReactNode, useEffect, useMemo } from "react";

const elements = new Set(
  (
    "h2 h3 h4 p div span small br code pre table thead tbody tr th td " +
    "math mrow mi mn mo mspace mfrac msqrt msub msup msubsup mover mtable mtr mtd"
  ).split(" "),
);
const attributes = "mathvariant accent lspace rspace stretchy symmetric minsize width columnalign".split(" ");

function copy(node: Node, key: number): ReactNode {
  if (node instanceof Text) return node.data;
  if (!(node instanceof Element) || !elements.has(node.localName)) return null;
  const { style } = node as HTMLElement;
  const kept = attributes.flatMap((name) => (node.hasAttribute(name) ? [[name, node.getAttribute(name)]] : []));
  const children = /^(table|thead|tbody|tr)$/.test(node.localName) ? node.children : node.childNodes;
  return createElement(
    node.localName,
    {
      ...Object.fromEntries(kept),
      key,
      className: node.getAttribute("class") ?? undefined,
      style: { fontSize: style.fontSize, "--left": style.getPropertyValue("--left") },
    },
    ...[...children].map(copy),
  );
}

let hasFont = false;

/** Brackets grow only in a font made for mathematics, and a page with formulas brings one. */
function takeFont(html: string) {
  const source = hasFont ? null : /url\(data:font\/otf;base64,[\w+/=]+\)/.exec(html.slice(0, html.indexOf("<body>")));
  if (!source) return;
  hasFont = true;
  document.fonts.add(new FontFace("Halfarrow Math", source[0]));
}

export function Typeset({ html }: { html: string }) {
  useEffect(() => takeFont(html), [html]);
  const contents = useMemo(() => {
    const page = new DOMParser().parseFromString(html.slice(html.indexOf("<body>")), "text/html");
    return [...page.body.children].map(copy);
  }, [html]);
  return (
    <div className="typeset" tabIndex={0}>
      {contents}
    </div>
  );
}
