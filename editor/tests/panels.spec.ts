import { expect, test } from "./fixture";

const lowPass = (c: number) => `param r = 2, c = ${c}
Se:source(1) -> 1:loop -> R:resistor(r), C:capacitor(c)
experiment { stop = 1; interval = 0.5; plot capacitor.e }
`;

test("equations, transfer function and Bode plot follow the text, or say why not", async ({ editor, page }) => {
  await editor.open(lowPass(3));
  const panel = page.getByRole("tabpanel");
  // Without the invisible sign between factors.
  const fraction = async () =>
    (await panel.locator(".equations mfrac > *").allTextContents())
      .slice(-2)
      .map((part) => part.replaceAll("\u2062", ""));

  await page.getByRole("tab", { name: "Equations" }).click();
  await expect(panel.locator(".equations").first()).toContainText("capacitor");

  await page.getByRole("tab", { name: "Transfer function" }).click();
  await expect.poll(fraction).toEqual(["1", "rcs+1"]);
  await panel.getByRole("combobox", { name: "Output" }).selectOption("loop.f");
  await expect.poll(fraction).toEqual(["cs", "rcs+1"]);
  await panel.getByRole("combobox", { name: "Output" }).selectOption("capacitor.e");

  // The corner of 1/(rcs + 1) is at 1/(rc).
  await page.getByRole("tab", { name: "Bode" }).click();
  const bandwidth = async () => parseFloat((await panel.locator("tr", { hasText: "bandwidth" }).innerText()).slice(9));
  await expect.poll(bandwidth).toBeCloseTo(1 / 6, 2);
  await editor.setText(lowPass(0.5));
  await expect.poll(bandwidth).toBeCloseTo(1, 2);
  await panel.getByRole("figure", { name: /^Gain/ }).locator(".u-over").hover();
  await expect(panel.locator(".u-value").last()).toHaveText(/\d/);
  const readings = await panel.locator(".u-value").allTextContents();
  const [omega, gain, , phase] = readings.map((text) => Number(text.replace("−", "-")));
  expect(gain).toBeCloseTo(-10 * Math.log10(1 + omega ** 2), 1);
  expect(phase).toBeCloseTo((-Math.atan(omega) * 180) / Math.PI, 1);

  await editor.setText(`${lowPass(0.5)}->`);
  await expect(panel).toContainText("From the last model without errors");
  await editor.setText(lowPass(0.5).replace("source(1)", "source(1 - capacitor.e)"));
  await expect(panel.getByRole("note")).toContainText("any loop that computes it is open");
  await editor.setText("0:j -> C:capacitor(1, e0 = 1), R:r(1)");
  await expect(panel.locator(".notice")).toContainText("input");
});

test("every view is offered in its formats, and exports are those of the command line", async ({ editor, page }) => {
  await editor.open(lowPass(0.5));
  const dialog = page.getByRole("dialog", { name: "Export" });
  const exported = (what: string, format: string) =>
    editor.download(async () => {
      await page.keyboard.press("ControlOrMeta+e");
      await dialog.getByRole("radio", { name: what }).check();
      await dialog.getByRole("button", { name: format }).click();
    });

  const rows = String(await exported("Results of a run", "CSV"))
    .trim()
    .split("\n");
  expect(Number(rows.at(-1)!.split(",")[1])).toBeCloseTo(1 - Math.exp(-1), 5);
  expect(String(await exported("Transfer function", "LaTeX"))).toBe(
    editor.command("show", "model.bond", "tf", "--from", "source", "--to", "capacitor.e", "--latex"),
  );
  expect(String(await exported("Diagram", "SVG"))).toContain("capacitor");
  expect(String(await exported("Report", "PDF"))).toMatch(/^%PDF-/);
  expect(String(await exported("Report", "HTML"))).toContain("Bode diagram");

  await page.getByRole("button", { name: "Export", exact: true }).first().click();
  const session = await page.request.post(`${editor.url}api/session`, { data: {} });
  for (const { name, formats } of (await session.json()).views) {
    await dialog.locator(`[value=${name}][type=radio]`).check();
    await expect(dialog.locator("footer button")).toHaveCount(formats.length);
  }
  await page.keyboard.press("Escape");
  await editor.setText("Se:source(volts) -> R:load(1)");
  await page.keyboard.press("ControlOrMeta+e");
  await dialog.getByRole("button", { name: "PDF" }).click();
  await expect(dialog.getByRole("alert")).toContainText("volts is not declared");
});
