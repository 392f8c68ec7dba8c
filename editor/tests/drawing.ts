import type { Locator } from "@playwright/test";
import { type Editor, expect } from "./fixture";

type Point = [number, number];

/** Finds things on the canvas, and draws on it with the mouse. Points are pixels from the middle of the canvas. */
export class Drawing {
  readonly surface: Locator;
  readonly properties: Locator;

  constructor(
    private readonly editor: Editor,
    private readonly page = editor.page,
  ) {
    this.surface = page.locator(".canvas").getByRole("application");
    this.properties = page.getByRole("region", { name: "Properties" });
  }

  node(name: string) {
    return this.surface.locator(`[data-node="${name}"]`);
  }

  step(name: string) {
    return this.surface.locator(`[data-step="${name}"]`);
  }

  private line(kind: string, from: string, to: string) {
    return this.surface.locator(`[data-${kind}][data-from="${from}"][data-to="${to}"]`);
  }

  /** `data-stroke` is `from`, `to` or `none`. */
  bond(from: string, to: string) {
    return this.line("bond", from, to);
  }

  /** The power on a bond at the time cursor, in `data-power`. */
  flow(from: string, to: string) {
    return this.line("flow", from, to);
  }

  signal(from: string, to: string) {
    return this.line("signal", from, to);
  }

  /** Several steps are parted by spaces. */
  transition(from: string, to: string) {
    return this.line("transition", from, to);
  }

  /** Where an item is in the window: the middle of its frame, or of its line. */
  async middle(target: Locator | Point): Promise<Point> {
    if (Array.isArray(target)) {
      const { x, y, width, height } = (await this.surface.boundingBox())!;
      return [x + width / 2 + target[0], y + height / 2 + target[1]];
    }
    return target.evaluate((item): Point => {
      const frame = item.querySelector(":scope > .frame");
      const line = item.querySelector<SVGPathElement>(":scope > path.reach");
      if (line && !frame) {
        const { x, y } = line.getPointAtLength(line.getTotalLength() / 2).matrixTransform(line.getScreenCTM()!);
        return [x, y];
      }
      const { x, y, width, height } = (frame ?? item).getBoundingClientRect();
      return [x + width / 2, y + height / 2];
    });
  }

  async click(target: Locator | Point, options?: { clickCount?: number; button?: "right" }) {
    await this.page.mouse.click(...(await this.middle(target)), options);
  }

  async drag(from: Locator | Point, to: Locator | Point) {
    const [start, end] = [await this.middle(from), await this.middle(to)];
    await this.page.mouse.move(...start);
    await this.page.mouse.down();
    await this.page.mouse.move(...end, { steps: 3 });
    await this.page.mouse.up();
    await this.editor.settled(this.page);
  }

  /** Drags an element from the palette, names it if a name is given, and gives its name. */
  async add(type: string, at: Point, name?: string) {
    await this.drag(this.page.getByRole("button", { name: `Add ${type}`, exact: true }), at);
    if (name) await this.set("Name", name);
    return (await this.surface.locator("[data-selected=true]").getAttribute("data-id"))!;
  }

  /** Sets a property of what is selected. */
  async set(property: string, text: string) {
    await this.properties.getByRole("textbox", { name: property, exact: true }).fill(text);
    await this.page.keyboard.press("Enter");
    await this.editor.settled(this.page);
  }

  /** Draws a line out of an item's handle: a bond, a transition or a signal line. */
  async pull(from: Locator, to: Locator | Point, handle: "link" | "signal" = "link") {
    await this.page.mouse.move(...(await this.middle(from)));
    const id = await from.getAttribute("data-id");
    await this.drag(this.surface.locator(`[data-id="${id}"] > .handle[data-handle=${handle}]`).first(), to);
  }

  connect(from: string, to: string) {
    return this.pull(this.node(from), this.node(to));
  }

  /** Answers the question that the canvas asks. */
  async choose(label: string) {
    await this.page.locator(".chooser").getByRole("option", { name: label, exact: true }).click();
    await this.editor.settled(this.page);
  }

  /** Opens a component, a chart or a macro-step. */
  async enter(item: Locator) {
    await this.click(item, { clickCount: 2 });
    await expect(item).toHaveCount(0);
    await this.editor.settled(this.page);
  }
}
