import { once } from "node:events";
import { readdirSync, symlinkSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { Drawing } from "./drawing";
import { expect, test } from "./fixture";

const model = "Se:battery(12) -> 1:loop -> R:load(4), C:store(1)\n";

test("users' text is never markup, and nothing comes from another origin", async ({ editor, page, context }) => {
  const requests: string[] = [];
  context.on("request", (request) => requests.push(request.url()));
  const markup = "</td></math><img src=x class=planted><b class=planted>";
  const file = "<b class=planted>.bond";
  const text = `# ${markup}\nparam r = 2 "${markup}"\nSe:battery(12) -> 1:loop -> C:store(1)\nloop -> R:load(r) "${markup}"\n`;
  const expectAsText = async (where: string, what = markup) => {
    await expect(page.locator(where).filter({ hasText: what }).first()).toBeVisible();
    await expect(page.locator(".planted")).toHaveCount(0);
  };
  await editor.open(text, file);
  await expectAsText(".top-bar", file);
  await new Drawing(editor).node("load").click();
  await expectAsText(".cm-content");
  for (const name of ["Bode", "Transfer function", "Equations"]) {
    await page.getByRole("tab", { name }).click();
    await expect(page.locator(".typeset")).toBeVisible();
  }
  await page.getByRole("combobox", { name: "Form" }).selectOption("parameters");
  await expectAsText(".typeset");

  await editor.setText(`import "${markup}"\n`);
  await page.getByRole("tab", { name: "Problems" }).click();
  await expectAsText(".problems");
  await page.locator(".cm-lint-marker-error").hover();
  await expectAsText(".cm-tooltip");
  editor.write(file, `${text}# more\n`);
  await expectAsText("dialog");
  await page.getByRole("button", { name: "Keep mine" }).click();
  await page.keyboard.press("ControlOrMeta+o");
  await expectAsText(".gallery", file);
  await expect(page.locator(".thumbnail img").first()).toBeVisible();

  expect([...new Set(requests.map((url) => new URL(url).origin))]).toEqual([new URL(editor.url).origin]);
});

test("the server refuses a wrong token, a foreign Host and a foreign page", async ({ editor, page }) => {
  await editor.serve("model.bond");
  const { origin, port } = new URL(editor.url);
  for (const address of [`${origin}/`, `${origin}/${"0".repeat(32)}/`, `${origin}/editor.js`]) {
    expect((await page.goto(address))?.status()).toBe(403);
    await expect(page.locator("body")).toContainText("token");
  }
  expect((await page.request.get(editor.url, { headers: { Host: `editor.invalid:${port}` } })).status()).toBe(403);

  // This page is even given the token. A plain request needs no leave from the server, so it does arrive.
  const foreign = createServer((_, answer) => answer.setHeader("Content-Type", "text/html").end("<p>Another site"));
  await once(foreign.listen(0, "127.0.0.1"), "listening");
  const save = () =>
    page.evaluate(
      ([url, body]) => fetch(url, { method: "POST", mode: "no-cors", body }).then(Boolean, () => false),
      [`${editor.url}api/save`, JSON.stringify({ path: "model.bond", text: model, stamp: null })],
    );
  editor.expectedErrors.push(/ERR_BLOCKED_BY_RESPONSE/);
  try {
    await page.goto(`http://127.0.0.1:${(foreign.address() as AddressInfo).port}/`);
    await save();
    expect(readdirSync(editor.folder)).toEqual([]);
  } finally {
    foreign.close();
    foreign.closeAllConnections();
  }
  await page.goto(editor.url);
  await save();
  expect(editor.read("model.bond")).toBe(model);
});

test("nothing outside the folder is read or written", async ({ editor, page }) => {
  editor.write("outside.bond", "model Hidden { }\n");
  editor.write("inner/model.bond", model);
  symlinkSync("../outside.bond", join(editor.folder, "inner/link.bond"));
  await editor.open(model, "inner/model.bond");

  await page.keyboard.press("ControlOrMeta+Shift+s");
  for (const path of ["../new.bond", join(editor.folder, "new.bond"), "link.bond"]) {
    await page.getByRole("textbox", { name: "File name" }).fill(path);
    await page.keyboard.press("Enter");
    await expect(page.getByRole("dialog").getByRole("alert")).toContainText("outside the folder");
  }
  await page.keyboard.press("Escape");

  await page.getByRole("tab", { name: "Problems" }).click();
  for (const path of ["../outside.bond", "link.bond"]) {
    await editor.setText(`import "${path}"\n${model}`);
    await editor.settled();
    await expect(page.getByRole("list", { name: "Problems" })).toContainText("outside the folder");
  }
  await page.goto(`${editor.url}#file=../outside.bond`);
  await expect(page.getByRole("alert", { name: "Message" })).toContainText("outside the folder");
  expect(readdirSync(editor.folder).sort()).toEqual(["inner", "outside.bond"]);
  expect(editor.read("outside.bond")).toBe("model Hidden { }\n");
});
