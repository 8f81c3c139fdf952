// The project and date controls, and the labels that fill the menus.

import { get } from "./api.js";
import { byId, offer } from "./dom.js";
import { clip, dayOf } from "./format.js";
import { go, place, watch } from "./place.js";
import { newestOnly } from "./region.js";

const [project, own, day, believed, now] = ["project", "own", "day", "believed", "now"].map(byId);
const namespaceMenus = [];
const runForLabels = newestOnly();
const runForProjects = newestOnly();

const choices = (all, labels) => [["", all], ...labels.map(({ name }) => [name, clip(name, 40)])];

/** Keeps a menu filled with the namespaces in view. */
export function offerNamespaces(menu) {
  namespaceMenus.push(menu);
  return offer(menu, [["", "All"]]);
}

// A refusal is left to the view, whose own request meets it too and has room to say so.
function loadNamespaces() {
  return runForLabels((signal) => get("/labels", { project: place.project }, signal), ({ namespaces }) => {
    for (const menu of namespaceMenus) offer(menu, choices("All", namespaces));
  });
}

function loadProjects() {
  return runForProjects((signal) => get("/projects", {}, signal), ({ projects }) => {
    offer(project, choices("All projects", projects), place.project);
    byId("projects").replaceChildren(...projects.map(({ name }) => new Option(name)));
  });
}

function show() {
  const shown = place.day || dayOf(Date.now());
  if (day.value !== shown) day.value = shown; // Setting it again would interrupt typing.
  if (!place.day && [now, believed].includes(document.activeElement)) byId("main").focus();
  own.checked = Boolean(place.own);
  own.disabled = !place.project;
  believed.checked = Boolean(place.believed);
  believed.disabled = now.hidden = !place.day;
  document.body.classList.toggle("elsewhen", Boolean(place.day));
  offer(project, [...project.options].map(({ value, text }) => [value, text]), place.project);
}

export const backToNow = () => go({ day: "", believed: "" }, { replace: true });

export function startViewpoint() {
  offer(project, [["", "All projects"]]);
  project.addEventListener("change", () => go({ project: project.value }));
  own.addEventListener("change", () => go({ own: own.checked ? "1" : "" }, { replace: true }));
  // A half-typed year such as 0020 is out of range, and so is passed over.
  day.addEventListener("change", () => day.value && day.validity.valid && go({ day: day.value }, { replace: true }));
  day.addEventListener("blur", () => {
    if (!day.value && !day.validity.badInput) backToNow();
    show();
  });
  believed.addEventListener("change", () => go({ believed: believed.checked ? "1" : "" }, { replace: true }));
  now.addEventListener("click", backToNow);
  watch(["project", "own", "day", "believed"], show);
  watch(["view", "project", "store"], loadNamespaces);
  watch(["view", "store"], loadProjects);
  show();
  loadNamespaces();
  loadProjects();
}
