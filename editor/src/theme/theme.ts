import { create } from "zustand";
import { recall, remember } from "../state/stored";

export type Theme = "light" | "dark";

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
const ofSystem = (): Theme => (prefersDark.matches ? "dark" : "light");

export const useTheme = create(() => ({ theme: ofSystem() }));

function apply(theme: Theme) {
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
  return getComputedStyle(document.documentElement).getPropertyValue(name).trim();
}

const applyChoice = () => apply(recall<Theme>("theme") ?? ofSystem());
prefersDark.addEventListener("change", applyChoice);
applyChoice();
