import { Drawing } from "./drawing";
import { expect, test } from "./fixture";
import { curve, ran } from "./plots";

test("a mass-spring-damper is drawn with the mouse, run, tuned and saved", async ({ editor, page }) => {
  await editor.serve("new.bond");
  await page.goto(editor.url);
  await expect(page.getByRole("heading", { name: "Draw a bond graph" })).toBeVisible();
  const drawing = new Drawing(editor);
  const [force, mass, compliance] = [10, 2, 0.2];

  await drawing.add("1", [0, 0], "velocity");
  const elements = [
    ["Se", "force", `${force} [N]`, -170, 0],
    ["I", "mass", `${mass} [kg]`, 170, 0],
    ["C", "spring", `${compliance} [m/N]`, 0, -110],
    ["R", "damper", "0.5", 0, 110],
  ] as const;
  for (const [type, name, value, x, y] of elements) {
    await drawing.add(type, [x, y], name);
    await drawing.set("value", value);
    await (type === "Se" ? drawing.connect(name, "velocity") : drawing.connect("velocity", name));
  }
  await expect(drawing.bond("force", "velocity")).toHaveAttribute("data-stroke", "to");
  await expect(drawing.bond("velocity", "mass")).toHaveAttribute("data-stroke", "to");
  await expect(drawing.bond("velocity", "spring")).toHaveAttribute("data-stroke", "from");
  await expect(drawing.bond("velocity", "damper")).toHaveAttribute("data-stroke", "from");

  await drawing.click(drawing.node("velocity"));
  await page.getByRole("button", { name: "Run", exact: true }).click();
  await ran(page);
  const slider = page.getByRole("slider", { name: /^damper/ });
  await slider.scrollIntoViewIfNeeded();
  const { x, y, width, height } = (await slider.boundingBox())!;
  await page.mouse.move(x + width / 2, y + height / 2);
  await page.mouse.down();
  await page.mouse.move(x + 0.75 * width, y + height / 2, { steps: 4 });
  await page.mouse.up();
  await expect.poll(() => editor.text()).not.toContain("damper(0.5)");
  await editor.settled();
  await ran(page);
  await editor.save();

  const damping = Number(/damper\(([\d.]+)/.exec(editor.read("new.bond"))![1]);
  expect(damping).toBeGreaterThan(1);
  const decay = damping / (2 * mass);
  const omega = Math.sqrt(1 / (mass * compliance) - decay ** 2);
  const velocity = (time: number) => (force / (mass * omega)) * Math.exp(-decay * time) * Math.sin(omega * time);
  const worst = (rows: number[][]) => Math.max(...rows.map(([time, value]) => Math.abs(value - velocity(time))));

  const lines = editor.command("run", "new.bond", "--vars", "mass.f", "-o", "-").trim().split("\n");
  expect(lines.length).toBeGreaterThan(100);
  expect(worst(lines.slice(1).map((line) => line.split(",").map(Number)))).toBeLessThan(1e-4);
  const { time, values } = await curve(page, "velocity.f");
  expect(time.length).toBeGreaterThan(100);
  expect(worst(time.map((at, k) => [at, values[k]]))).toBeLessThan(1e-4);

  // At 3 s the mass swings back, and returns power to the source.
  await page.getByRole("textbox", { name: "Time of the cursor" }).fill("3");
  await page.keyboard.press("Enter");
  const power = async () => Number(await drawing.flow("force", "velocity").getAttribute("data-power"));
  expect(velocity(3)).toBeLessThan(0);
  await expect.poll(power).toBeCloseTo(force * velocity(3), 2);
});

test("the time cursor shows the switches and the active steps", async ({ editor, page }) => {
  await editor.open(`Se:supply(6) -> 1:valve(on = cycle.open) -> R:pipe(2)
grafcet cycle { initial step shut; step open; shut -> open when time >= 4 }
experiment { stop = 10; plot pipe.f }
`);
  const drawing = new Drawing(editor);
  const moveCursor = async (time: string) => {
    await page.getByRole("textbox", { name: "Time of the cursor" }).fill(time);
    await page.keyboard.press("Enter");
  };
  await ran(page);
  await moveCursor("6");
  await expect(drawing.node("valve")).toHaveAttribute("data-on", "true");
  await expect(drawing.flow("valve", "pipe")).toHaveText("18 W");
  await moveCursor("2");
  await expect(drawing.node("valve")).toHaveAttribute("data-on", "false");
  await expect(drawing.flow("valve", "pipe")).toHaveText("0 W");
  await drawing.enter(drawing.node("cycle"));
  await expect(drawing.step("shut")).toHaveAttribute("data-active", "true");
  await moveCursor("6");
  await expect(drawing.step("shut")).toHaveAttribute("data-active", "false");
  await expect(drawing.step("open")).toHaveAttribute("data-active", "true");
});
