const piecesOfText = /"(?:\\.|[^"\\\n])*"?|#.*|[{};\n]|[^"#{};\n]+/g;

/** The text without its comments, blank space and `layout`: what a run depends on. */
function distil(text: string): string {
  const kept: string[] = [];
  let depthInLayout = 0;
  for (const [written] of text.matchAll(piecesOfText)) {
    const piece = written.startsWith('"') ? written : written.trim().replace(/\s+/g, " ");
    if (depthInLayout > 0) {
      depthInLayout += Number(piece === "{") - Number(piece === "}");
    } else if (piece === "{" && endsInLayout(kept)) {
      kept.pop();
      depthInLayout = 1;
    } else if (written === "\n" || piece === ";") {
      if (kept.length > 0 && kept.at(-1) !== "\n" && !kept.at(-1)!.endsWith(",")) kept.push("\n");
    } else if (piece && !piece.startsWith("#")) {
      if (piece === "}" && kept.at(-1) === "\n") kept.pop();
      kept.push(piece);
    }
  }
  return kept.join("").trim();
}

/** `layout` is a keyword only where a statement begins. */
function endsInLayout(pieces: string[]) {
  return pieces.at(-1) === "layout" && [undefined, "\n", "{", "}"].includes(pieces.at(-2));
}

let latest = { text: "", meaning: "" };

/** Two texts with one meaning give the same run. */
export function meaningOf(text: string): string {
  if (latest.text !== text) latest = { text, meaning: distil(text) };
  return latest.meaning;
}
