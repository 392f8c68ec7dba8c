import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { test as base, expect, type Page } from "@playwright/test";

const binary = resolve(process.env.HALFARROW ?? join(import.meta.dirname, "../../target/debug/halfarrow"));

/** A folder of its own, `halfarrow edit` in it, and a page. */
export class Editor {
  readonly folder = mkdtempSync(join(tmpdir(), "halfarrow-"));
  url = "";
  private server: ChildProcess | null = null;
  /** Console errors that the test causes on purpose. Chromium logs every refused request, so those are always let by. */
  readonly expectedErrors = [/Failed to load resource: the server responded with a status of 4/];

  constructor(readonly page: Page) {}

  write(path: string, text: string) {
    mkdirSync(dirname(join(this.folder, path)), { recursive: true });
    writeFileSync(join(this.folder, path), text);
  }

  read(path: string) {
    return readFileSync(join(this.folder, path), "utf8");
  }

  /** The standard output of the command line, run in the folder. */
  command(...words: string[]) {
    return execFileSync(binary, words, { cwd: this.folder, encoding: "utf8" });
  }

  async serve(file?: string, port = 0) {
    const words = ["edit", ...(file ? [file] : []), "--no-open", "--port", String(port)];
    const server = spawn(binary, words, { cwd: this.folder, stdio: ["ignore", "pipe", "pipe"] });
    this.server = server;
    let complaints = "";
    server.stderr.on("data", (chunk) => (complaints += chunk));
    const line = await new Promise<string>((found, failed) => {
      createInterface(server.stdout).once("line", found);
      server.once("error", failed).once("close", () => failed(new Error(`the server ended: ${complaints}`)));
    });
    this.url = /http:\S+/.exec(line)![0];
  }

  async stop() {
    const server = this.server;
    this.server = null;
    if (server?.pid && server.exitCode === null && server.kill("SIGKILL")) await once(server, "exit");
  }

  /** Serves and opens a file with this text. */
  async open(text: string, file = "model.bond") {
    this.write(file, text);
    await this.serve(file);
    await this.page.goto(this.url);
    await this.settled();
  }

  async openExample(name: string) {
    await this.open(this.command("examples", name, "-o", "-"), `${name}.bond`);
  }

  /** Waits until no edit is under way, and the canvas has what the server makes of the text. */
  async settled(page = this.page) {
    await expect(page.locator(".workspace")).toHaveAttribute("data-settled", "true");
  }

  /** The whole text, also what is scrolled out of sight. */
  text(page = this.page) {
    return page.evaluate(() => (window as unknown as { halfarrow: { text(): string } }).halfarrow.text());
  }

  /** Replaces the text, as by pasting. */
  async setText(text: string, page = this.page) {
    await page.getByRole("textbox", { name: "Model text" }).focus();
    await page.keyboard.press("ControlOrMeta+a");
    await page.keyboard.insertText(text);
  }

  /** The file that the action makes the browser download. */
  async download(action: () => Promise<unknown>) {
    const [download] = await Promise.all([this.page.waitForEvent("download"), action()]);
    return readFileSync(await download.path());
  }

  /** Saves by keyboard, and waits for it. */
  async save(page = this.page) {
    await page.keyboard.press("ControlOrMeta+s");
    await expect(page.getByRole("status", { name: "File" })).toHaveText("Saved");
  }
}

export const test = base.extend<{ editor: Editor }>({
  editor: async ({ page, context }, use) => {
    const editor = new Editor(page);
    const errors: string[] = [];
    context.on("console", (message) => message.type() === "error" && errors.push(message.text()));
    context.on("weberror", (error) => errors.push(String(error.error().stack)));
    await use(editor);
    const unexpected = errors.filter((error) => !editor.expectedErrors.some((pattern) => pattern.test(error)));
    await editor.stop();
    rmSync(editor.folder, { recursive: true, force: true });
    expect(unexpected).toEqual([]);
  },
});

export { expect };
