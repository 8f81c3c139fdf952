// Paused tasks.

import { get } from "../api.js";
import { empty, h, heading, words } from "../dom.js";
import { clip, moment } from "../format.js";
import { place } from "../place.js";
import { Region } from "../region.js";

const MOST = 50;

const region = new Region();

function state({ runtime_id, goal, plan, context, project, saved_at, finished_at }) {
  return h("li", { class: "panel" },
    h("span", { class: "meta dotted" },
      h("time", { datetime: saved_at }, moment(saved_at)),
      project && h("span", null, words(clip(project, 40))),
      finished_at && h("span", null, `finished ${moment(finished_at)}`),
      h("code", null, runtime_id)),
    h("h2", { class: "said", dir: "auto" }, clip(goal ?? "No goal was given", 1000)),
    plan.length > 0 && h("ol", { class: "plan" }, plan.map((step) => h("li", null, words(clip(step, 1000))))),
    Object.keys(context).length > 0 && h("details", null,
      h("summary", null, h("span", { class: "more" }, "Context")),
      h("pre", null, clip(JSON.stringify(context, null, 2), 20_000))));
}

function render({ states: all }) {
  if (!all.length) return empty("No saved states", "When an agent pauses a task, its goal and plan are kept here.");
  return [
    h("ul", { class: "panels" }, all.map(state)),
    all.length === MOST && h("p", { class: "pager" }, `These are the newest ${MOST}.`),
  ];
}

export const states = {
  title: "States",
  uses: ["project"],
  load: () => region.load((signal) => get("/states", { project: place.project, limit: MOST }, signal), render),
  element: h("div", { class: "view" },
    heading("Saved states", "Tasks that were paused, newest first."),
    region.element),
};
