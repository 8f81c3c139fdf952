// Keyboard shortcuts.

import { byId, byKey } from "./dom.js";
import { go, place } from "./place.js";
import { backToNow } from "./viewpoint.js";

// Speech input and some switch devices type letters by accident, so the shortcuts can be turned off.
const OFF = "hmr-shortcuts-off";

function step(by) {
  const items = [...byId("main").querySelectorAll("[data-item]")];
  const focused = items.indexOf(document.activeElement);
  const from = focused < 0 ? items.findIndex((item) => item.hasAttribute("aria-current")) : focused;
  items[from < 0 ? 0 : from + by]?.focus();
}

export function startKeys(views) {
  const press = (key) => () => place.memory && byKey(key, byId("detail"))?.click();
  const visit = (view) => () => {
    go({ view, memory: "", fact: "" });
    byId("main").focus();
  };
  const actions = {
    ...Object.fromEntries(views.map((view, at) => [at + 1, visit(view)])),
    "/": () => {
      visit("search")();
      byId("query").focus();
      byId("query").select();
    },
    "?": () => byId("keys").showModal(),
    j: () => step(1),
    k: () => step(-1),
    p: press("pin"),
    e: press("edit"),
    f: press("forget"),
    d: () => byId("day").focus(),
    n: backToNow,
  };

  addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
    if (document.querySelector("dialog[open]")) return;
    const typing = event.target.matches("select, textarea, input:not([type=checkbox], [type=range])");
    let action = !typing && byId("use-keys").checked && actions[event.key];
    if (event.key === "Escape") action = typing ? () => byId("main").focus() : () => go({ memory: "", fact: "" });
    if (!action) return;
    event.preventDefault();
    action();
  });

  byId("use-keys").checked = !localStorage.getItem(OFF);
  byId("use-keys").addEventListener("change", ({ target }) => localStorage.setItem(OFF, target.checked ? "" : "1"));
  byId("show-keys").addEventListener("click", actions["?"]);
  byId("skip").addEventListener("click", () => byId("main").focus());
}
