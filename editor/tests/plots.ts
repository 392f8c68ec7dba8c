import { expect, type Locator, type Page } from "@playwright/test";
import type { Drawn } from "../src/simulation/probe";

export interface Probed {
  halfarrowPlots: { drawn(path: string, isPrevious?: boolean): Drawn | null };
}

export function runStatus(page: Page) {
  return page.getByRole("status", { name: "Run", exact: true });
}

/** Waits until the curves are those of the present text. */
export async function ran(page: Page, status = /^Finished/) {
  await expect(page.locator(".workspace")).toHaveAttribute("data-settled", "true");
  await expect(runStatus(page).and(page.locator("[aria-busy=false]"))).toHaveText(status);
}

/** What a plot shows of a variable, or null. */
export function drawn(page: Page, path: string, isPrevious = false) {
  return page.evaluate(([path, isPrevious]) => (window as unknown as Probed).halfarrowPlots.drawn(path, isPrevious), [
    path,
    isPrevious,
  ] as const);
}

export async function curve(page: Page, path: string, isPrevious = false) {
  await expect.poll(() => drawn(page, path, isPrevious)).not.toBeNull();
  return (await drawn(page, path, isPrevious))!;
}

/** The greatest distance of a curve's points from a closed form. */
export function distance({ time, values }: Drawn, exact: (time: number) => number) {
  expect(time.length).toBeGreaterThan(10);
  return Math.max(...time.map((at, k) => Math.abs(values[k] - exact(at))));
}

export async function enter(page: Page, field: string, text: string) {
  await page.getByLabel(field, { exact: true }).fill(text);
  await page.keyboard.press("Enter");
}

/** The point at a share of something's width, half way up. */
export async function along(locator: Locator, share: number): Promise<[number, number]> {
  const { x, y, width, height } = (await locator.boundingBox())!;
  return [x + width * share, y + height / 2];
}
