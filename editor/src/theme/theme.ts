import { create } from "zustand";
import { recall, remember } from "../state/stored";

export type Theme = "light" | "dark";

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
const ofSystem = (): Theme => (prefersDark.matches ? "dark" : "light");

export const useTheme = create(() => ({ theme: ofSystem() }));

/** Reading a variable makes the browser work out all styles that are due, so each is read once for a theme. */
const values = new Map<string, string>();

function apply(theme: Theme) {
  values.clear();
  document.documentElement.dataset.theme = theme;
  useTheme.setState({ theme });
}

/** Going back to the system's theme follows the system again. */
export function toggleTheme() {
  const theme = useTheme.getState().theme === "dark" ? "light" : "dark";
  remember("theme", theme === ofSystem() ? null : theme);
  apply(theme);
}

/** The present value of a variable such as `--accent`, for drawing on a `<canvas>`. */
export function themeValue(name: string): string {
  if (!values.get(name)) values.set(name, getComputedStyle(document.documentElement).getPropertyValue(name).trim());
  return values.get(name)!;
}

const applyChoice = () => apply(recall<Theme>("theme") ?? ofSystem());
prefersDark.addEventListener("change", applyChoice);
applyChoice();
