// Prints figures, and judges none. Its checks only make sure that it has measured what it says.

import { Drawing } from "../tests/drawing";
import { expect, test } from "../tests/fixture";
import { along, curve, type Probed, ran } from "../tests/plots";
import { frameTimes, latency, report } from "./measure";

const REPEATS = 100;

const strokes = () => [...document.querySelectorAll<SVGElement>("[data-bond]")].map((it) => it.dataset.stroke).join();
const valuesOfCurve = () => JSON.stringify((window as unknown as Probed).halfarrowPlots.drawn("speed.f")?.set);

test("from slider to curve", async ({ editor, page }) => {
  await editor.openExample("dc_motor");
  await ran(page);
  const slider = page.getByRole("slider", { name: /^winding/ });
  await slider.scrollIntoViewIfNeeded();
  await page.mouse.move(...(await along(slider, 0.5)));
  await page.mouse.down();
  const times = [];
  for (let k = 0; k < REPEATS; k++) {
    const point = await along(slider, 0.15 + ((k * 0.13) % 0.7));
    times.push(await latency(page, "pointermove", valuesOfCurve, () => page.mouse.move(...point)));
  }
  report("DC motor, from slider to painted curve", times);
  expect((await curve(page, "speed.f")).wasCompiled).toBe(false);
});

test("from edit to strokes", async ({ editor, page }) => {
  await editor.openExample("dc_motor");
  const drawing = new Drawing(editor);
  // A `#` comments out the coil, without which the winding's causality turns round.
  const tail = ", I:coil(10 [mH])";
  await page.locator(".cm-line", { hasText: tail }).click();
  await page.keyboard.press("End");
  for (let k = 0; k < tail.length; k++) await page.keyboard.press("ArrowLeft");
  const [typed, drawn]: number[][] = [[], []];
  for (let k = 0; k < REPEATS; k++) {
    await ran(page);
    typed.push(await latency(page, "keydown", strokes, () => page.keyboard.press(k % 2 ? "Backspace" : "#")));
  }
  report("DC motor, from a key in the text to painted strokes", typed);
  for (let k = 0; k < REPEATS / 2; k++) {
    await drawing.click(drawing.node("coil"));
    await ran(page);
    drawn.push(await latency(page, "keydown", strokes, () => page.keyboard.press("Delete")));
    await page.keyboard.press("ControlOrMeta+z");
    await expect(drawing.node("coil")).toBeVisible();
    await editor.settled();
  }
  report("DC motor, from an edit on the canvas to painted strokes", drawn);
});

test("panning 500 nodes", async ({ editor, page }) => {
  const sections = Array.from({ length: 125 }, (_, k) => {
    const [x, y] = [(k % 10) * 240, Math.floor(k / 10) * 200];
    return {
      graph: `${k ? `v${k - 1}` : "Se:source(1)"} -> 1:i${k} -> R:r${k}(1), 0:v${k}\nv${k} -> C:c${k}(0.01)\n`,
      places: `i${k} at (${x}, ${y}); r${k} at (${x}, ${y + 90}); v${k} at (${x + 120}, ${y}); c${k} at (${x + 120}, ${y + 90})\n`,
    };
  });
  const [graph, places] = [sections.map((it) => it.graph).join(""), sections.map((it) => it.places).join("")];
  await editor.open(`${graph}experiment { plot c9.e }\nlayout {\nsource at (-120, 0)\n${places}}\n`);
  await ran(page);
  const drawing = new Drawing(editor);
  await expect(drawing.surface.locator("[data-node]")).toHaveCount(501);
  const [before] = await drawing.middle(drawing.node("source"));
  const empty = await along(drawing.surface, 0.03);
  await page.mouse.move(...empty);
  await page.mouse.down();
  report("501 nodes, frames while panning", await frameTimes(page, "drag", empty));
  expect((await drawing.middle(drawing.node("source")))[0]).toBeGreaterThan(before + 100);
});

test("zooming a million points", async ({ editor, page }) => {
  await editor.open(`Se:force(sin(time * (1 + time / 100))) -> 1:velocity -> I:mass(1), C:spring(0.01), R:damper(0.2)
experiment { stop = 1000; interval = 0.001; plot mass.f }
`);
  await ran(page, /^Finished: 1,000,001 rows/);
  report(
    "A million points, frames while zooming",
    await frameTimes(page, "wheel", await along(page.locator(".u-over"), 0.45)),
  );
  const [from, to] = (await curve(page, "mass.f")).span;
  expect(to - from).toBeLessThan(200);
});
