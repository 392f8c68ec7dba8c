import type { Page } from "@playwright/test";
import { Drawing } from "./drawing";
import { expect, test } from "./fixture";

const oscillator = `# A mass on a spring.
param k = 4
Se:force(1) -> 1:v -> I:mass(2), R:damper(0.5)
v -> C:spring(1 / k)
`;

const selection = (page: Page) =>
  page.evaluate(() => {
    const { halfarrow } = window as unknown as { halfarrow: { state(): { selection: Record<string, string[]> } } };
    const { nodes, bonds } = halfarrow.state().selection;
    return { nodes, bonds: bonds.length };
  });

const textOf = (page: Page) => page.getByRole("textbox", { name: "Model text" });

test("text and canvas keep in step, and one history serves both", async ({ editor, page }) => {
  await editor.open(oscillator);
  const drawing = new Drawing(editor);

  await drawing.node("spring").click();
  await expect(page.locator(".cm-chosen")).toContainText(["spring"]);
  await textOf(page).getByText("mass", { exact: true }).click();
  await expect.poll(() => selection(page)).toEqual({ nodes: ["mass"], bonds: 0 });
  await textOf(page).getByText("->").last().click();
  await expect.poll(() => selection(page)).toEqual({ nodes: [], bonds: 1 });

  await page.keyboard.press("ControlOrMeta+End");
  await page.keyboard.insertText("v -> R:air(0.1)\n");
  await expect(drawing.node("air")).toBeVisible();
  const typed = await editor.text();
  await drawing.node("damper").click();
  await page.keyboard.press("Delete");
  await expect(drawing.node("damper")).toHaveCount(0);
  const drawn = await editor.text();
  expect(drawn).not.toContain("damper");

  // The text undoes what the canvas did, and the canvas what was typed.
  await textOf(page).focus();
  await page.keyboard.press("ControlOrMeta+z");
  await expect(drawing.node("damper")).toBeVisible();
  expect(await editor.text()).toBe(typed);
  await drawing.node("mass").click();
  await page.keyboard.press("ControlOrMeta+z");
  await expect(drawing.node("air")).toHaveCount(0);
  expect(await editor.text()).toBe(oscillator);
  await expect(page.getByRole("status", { name: "File" })).toHaveText("Saved");
  await page.keyboard.press("ControlOrMeta+Shift+z");
  await page.getByRole("button", { name: "Redo" }).click();
  await expect.poll(() => editor.text()).toBe(drawn);
});

test("an error is marked and listed, and the last good graph stays", async ({ editor, page }) => {
  await editor.open(oscillator);
  const drawing = new Drawing(editor);
  // Offsets are in UTF-16, where this sign takes two units.
  await editor.setText(`# 🔧 Ω\n${oscillator.replace("1 / k", "1 / stiffness")}`);
  await expect(page.locator(".cm-lintRange-error")).toHaveText("stiffness");
  await page.getByRole("tab", { name: "Problems" }).click();
  await expect(page.getByRole("list", { name: "Problems" })).toContainText("stiffness");
  await page.getByRole("button", { name: "Line 5" }).click();
  await page.keyboard.insertText("k");
  await expect(page.getByText("No problems")).toBeVisible();
  await expect(page.locator(".cm-lintRange-error")).toHaveCount(0);

  await editor.setText("Se:force(1 -> -> {");
  await expect(page.locator(".cm-lint-marker-error")).toBeVisible();
  await expect(drawing.node("spring")).toBeVisible();
  await editor.setText("Se:a(1) -> R:b(1)");
  await expect(drawing.node("b")).toBeVisible();
  await expect(drawing.node("spring")).toHaveCount(0);
  await expect(page.locator(".cm-lint-marker-error")).toHaveCount(0);
});

test("the text completes, finds, and colours keywords only where they are keywords", async ({ editor, page }) => {
  await editor.open(oscillator);
  await textOf(page).focus();
  await page.keyboard.press("ControlOrMeta+End");
  const list = page.getByRole("listbox", { name: "Completions" });
  await page.keyboard.type("output x = spr");
  await list.getByRole("option", { name: /^spring/ }).click();
  await page.keyboard.type(".");
  await list.getByRole("option", { name: /^q/ }).click();
  await page.keyboard.type(" * k");
  await expect(list.getByRole("option", { name: /^k/, selected: true })).toBeVisible();
  // The list ignores Enter for its first moments.
  await page.waitForTimeout(200);
  await page.keyboard.press("Enter");
  expect(await editor.text()).toBe(`${oscillator}output x = spring.q * k\n`);

  await page.keyboard.press("ControlOrMeta+f");
  await page.keyboard.type("spring");
  await expect(page.locator(".cm-searchMatch")).toHaveCount(3);
  await page.keyboard.press("Escape");

  await editor.setText(`Se:in(2 [V] * step(1)) -> 0:step
step -> C:when(1)
model M { port in a: thermal }
grafcet g { initial step first; step b { on entry { } }; first -> first { b when in.e > 1 emit s } }`);
  const keywords = "model port in grafcet initial step step on entry first when emit";
  await expect(page.locator(".syntax-keyword")).toHaveText(keywords.split(" "));
  await expect(page.locator(".syntax-type")).toHaveText(["Se", "0", "C", "M", "thermal"]);
  await expect(page.locator(".syntax-unit")).toHaveText("[V]");
});

test("the frame works by keyboard, and remembers its look", async ({ editor, page }) => {
  await editor.open(`model Other { Sf:pump(1) -> C:tank(1) }\n${oscillator}`);
  await page.getByRole("combobox", { name: "Main model" }).selectOption("Other");
  await expect(new Drawing(editor).node("tank")).toBeVisible();

  await textOf(page).focus();
  await page.keyboard.press("F6");
  await page.keyboard.press("ArrowRight");
  await expect(page.getByRole("tab", { name: "Equations" })).toHaveAttribute("aria-selected", "true");
  await page.keyboard.press("?");
  await expect(page.getByRole("dialog", { name: "Shortcuts" })).toContainText("Save as");
  await page.keyboard.press("Escape");

  const width = async () => Math.round((await page.getByRole("region", { name: "Text pane" }).boundingBox())!.width);
  const before = await width();
  await page.getByRole("separator", { name: "Width of the text" }).press("ArrowLeft");
  const after = await width();
  expect(after).toBeGreaterThan(before);
  await page.keyboard.press("ControlOrMeta+k");
  await page.keyboard.type("dark");
  await page.keyboard.press("Enter");
  await page.reload();
  await editor.settled();
  await expect(page.locator("html")).toHaveAttribute("data-theme", "dark");
  expect(await width()).toBe(after);
});
