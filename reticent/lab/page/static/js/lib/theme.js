// The system's theme, unless the reader has chosen the other.

import { useListener, useState } from "./view.js";

const KEY = "reticent-theme";
const system = matchMedia("(prefers-color-scheme: dark)");
const systemTheme = () => (system.matches ? "dark" : "light");
const root = document.documentElement;

function show(theme) {
  root.dataset.theme = theme;
  dispatchEvent(new Event("themechange"));
}

/** A browser may refuse storage to a page that is opened from a file. */
function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

export function startTheme() {
  const follow = () => show(withStorage((storage) => storage.getItem(KEY)) ?? systemTheme());
  system.addEventListener("change", follow);
  follow();
}

export function switchTheme() {
  const theme = root.dataset.theme === "dark" ? "light" : "dark";
  withStorage((storage) => (theme === systemTheme() ? storage.removeItem(KEY) : storage.setItem(KEY, theme)));
  show(theme);
}

export function useTheme() {
  const [theme, setTheme] = useState(root.dataset.theme);
  useListener(window, "themechange", () => setTheme(root.dataset.theme));
  return theme;
}
