// The project and date controls, and the labels that fill the menus.

import { get } from "./api.js";
import { byId, offer } from "./dom.js";
import { clip, dayOf } from "./format.js";
import { go, place, watch } from "./place.js";
import { newestOnly } from "./region.js";

const [project, day, believed, now] = ["project", "day", "believed", "now"].map(byId);
const namespaceMenus = [];
const runForLabels = newestOnly();

const choices = (all, labels) => [["", all], ...labels.map(({ name }) => [name, clip(name, 40)])];

/** Keeps a menu filled with the namespaces in view. */
export function offerNamespaces(menu) {
  namespaceMenus.push(menu);
  return offer(menu, [["", "All"]]);
}

function loadLabels() {
  const task = (signal) =>
    Promise.all([get("/labels", {}, signal), place.project && get("/labels", { project: place.project }, signal)]);
  // A refusal is left to the view, whose own request meets it too and has room to say so.
  return runForLabels(task, ([all, inProject]) => {
    offer(project, choices("All projects", all.projects), place.project);
    for (const menu of namespaceMenus) offer(menu, choices("All", (inProject || all).namespaces));
  });
}

function show() {
  const shown = place.day || dayOf(Date.now());
  if (day.value !== shown) day.value = shown; // Setting it again would interrupt typing.
  if (!place.day && [now, believed].includes(document.activeElement)) byId("main").focus();
  believed.checked = Boolean(place.believed);
  believed.disabled = now.hidden = !place.day;
  document.body.classList.toggle("elsewhen", Boolean(place.day));
  offer(project, [...project.options].map(({ value, text }) => [value, text]), place.project);
}

export const backToNow = () => go({ day: "", believed: "" }, { replace: true });

export function startViewpoint() {
  offer(project, [["", "All projects"]]);
  project.addEventListener("change", () => go({ project: project.value }));
  // A half-typed year such as 0020 is out of range, and so is passed over.
  day.addEventListener("change", () => day.value && day.validity.valid && go({ day: day.value }, { replace: true }));
  day.addEventListener("blur", () => {
    if (!day.value && !day.validity.badInput) backToNow();
    show();
  });
  believed.addEventListener("change", () => go({ believed: believed.checked ? "1" : "" }, { replace: true }));
  now.addEventListener("click", backToNow);
  watch(["project", "day", "believed"], show);
  watch(["view", "project", "store"], loadLabels);
  show();
  loadLabels();
}
