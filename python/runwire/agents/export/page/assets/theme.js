"use strict";
// This runs before anything is shown, so that the page does not flash.
document.documentElement.classList.add("scripted");
const THEME = "runwire-theme";

// A browser can refuse storage, as in a sandboxed frame. The choice then lasts until a reload.
try {
  document.documentElement.dataset.theme = localStorage.getItem(THEME) ?? "";
} catch {}

function switchTheme() {
  const { dataset } = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  dataset.theme = (dataset.theme || system) === "dark" ? "light" : "dark";
  try {
    localStorage.setItem(THEME, dataset.theme);
  } catch {}
}
