// Keyboard shortcuts. A control has its own as `data-shortcut`, and those that work everywhere are listed here.

import { byId } from "./dom.js";
import { go, place } from "./place.js";
import { backToNow } from "./viewpoint.js";
import { undoLast } from "./writes.js";

// Speech input and some switch devices type letters by accident, so the shortcuts can be turned off.
const OFF = "hmr-shortcuts-off";

function step(by) {
  const items = [...byId("main").querySelectorAll("[data-item]")].filter((item) => item.checkVisibility());
  const row = document.activeElement.closest("[data-row]");
  const from = [
    items.indexOf(document.activeElement),
    items.findIndex((item) => row?.contains(item)),
    items.findIndex((item) => item.hasAttribute("aria-current")),
  ].find((at) => at >= 0);
  items[from === undefined ? 0 : from + by]?.focus();
}

/** The focused row's control comes first, then the open memory's, then the view's or the masthead's. */
function controlFor(key) {
  const all = [...document.querySelectorAll(`[data-shortcut="${CSS.escape(key)}"]:enabled`)];
  const row = document.activeElement.closest("[data-row]");
  const within = (each) => all.find((control) => control.closest("[data-row]") === each && control.checkVisibility());
  const own = place.memory && all.find((control) => byId("detail").contains(control));
  return (row && within(row)) || own || within(null);
}

export function startKeys(views) {
  const visit = (view) => () => {
    go({ view, memory: "", fact: "", import: "" });
    byId("main").focus();
  };
  const actions = {
    ...Object.fromEntries(views.map((view, at) => [(at + 1) % 10, visit(view)])),
    "/": () => {
      if (!byId("main").querySelector("[type=search]")?.checkVisibility()) visit("search")();
      const box = byId("main").querySelector("[type=search]");
      box.focus();
      box.select();
    },
    j: () => step(1),
    k: () => step(-1),
    u: undoLast,
    d: () => byId("day").focus(),
    n: backToNow,
  };

  addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
    if (document.querySelector("dialog[open]")) return;
    const typing = event.target.matches("select, textarea, input:not([type=checkbox], [type=range])");
    const control = controlFor(event.key);
    let action = !typing && byId("use-keys").checked && (control ? () => control.click() : actions[event.key]);
    if (event.key === "Escape") action = typing ? () => byId("main").focus() : () => go({ memory: "", fact: "" });
    // A key that is held down must not answer one question after another.
    const repeats = event.repeat && !typing && !["j", "k"].includes(event.key);
    if (action || (repeats && event.key === "Enter")) event.preventDefault();
    if (action && !repeats) action();
  });

  byId("use-keys").checked = !localStorage.getItem(OFF);
  byId("use-keys").addEventListener("change", ({ target }) => localStorage.setItem(OFF, target.checked ? "" : "1"));
  byId("show-keys").addEventListener("click", () => byId("keys").showModal());
  byId("skip").addEventListener("click", () => byId("main").focus());
}
