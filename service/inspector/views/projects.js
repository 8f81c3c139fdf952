// The projects, to rename and merge.

import { get } from "../api.js";
import { badge } from "../cards.js";
import { action, empty, field, h, heading, offer, searchBox, textInput, words } from "../dom.js";
import { clip, count } from "../format.js";
import { go, linkTo, place } from "../place.js";
import { Pager, Region } from "../region.js";
import { confirmWrite } from "../writes.js";

const region = new Region();
const pager = new Pager(load, ["Larger", "Smaller"]);
const query = searchBox("Filter by name", load);

/** The chosen project must not be left with a name that is gone. */
const follow = (name) => (reply) => place.project === name && go({ project: reply.name }, { replace: true });

function rename({ name }) {
  const to = textInput(name, { required: true, maxlength: 300, autofocus: true });
  const body = [field("New name", to), h("p", null, "Its memories, tasks and repositories follow.")];
  const request = () => ["POST", "/projects/rename", { project: name, to: to.value }];
  const asking = { title: "Rename the project", body, action: "Rename" };
  confirmWrite(asking, request, { done: "Renamed.", after: follow(name) });
  to.select();
}

function merge({ name }, all) {
  const others = all.filter((other) => other.name !== name).map((other) => [other.name, clip(other.name, 60)]);
  const into = offer(h("select", { required: true }), [["", "Choose a project"], ...others]);
  const body = [
    field("Into", into),
    h("p", null, "All of ", h("strong", null, words(clip(name, 60))), " moves there. This cannot be undone."),
  ];
  const asking = { title: "Merge the project", body, action: "Merge for good", danger: true };
  const request = () => ["POST", "/projects/merge", { project: name, into: into.value }];
  return confirmWrite(asking, request, { done: "Merged.", after: follow(name) });
}

function row(project, all) {
  const { name, memories, states, hooks, repositories } = project;
  const show = (view, text) => h("span", null, h("a", linkTo({ view, project: name, own: "1" }), text));
  return h("li", { class: "row", tabindex: 0, "data-item": `project/${name}`, "data-key": name, "data-row": true },
    h("div", null,
      h("h2", { class: "said" }, words(clip(name, 200)), " ", !hooks && badge("Hooks off")),
      h("span", { class: "meta dotted" },
        show("browse", count(memories, "memory", "memories")),
        show("tasks", count(states, "task")),
        repositories.slice(0, 3).map(({ path }) => h("code", null, path)))),
    action("Rename", () => rename(project), { shortcut: "e", "data-key": `rename/${name}` }),
    all.length > 1 && action("Merge", () => merge(project, all), { shortcut: "m", "data-key": `merge/${name}` }));
}

function render({ projects: all }) {
  if (!all.length) return empty("No projects yet", "Each repository that an agent works in becomes one.");
  const wanted = query.value.trim().toLowerCase();
  const [shown, controls] = pager.slice(all.filter(({ name }) => name.toLowerCase().includes(wanted)), wanted);
  if (!shown.length) return [empty("No project matches", "Try fewer letters."), controls];
  return [h("ul", { class: "cards", "aria-label": "Projects" }, shown.map((project) => row(project, all))), controls];
}

function load() {
  return region.load((signal) => get("/projects", {}, signal), render);
}

export const projects = {
  title: "Projects",
  uses: [],
  load,
  element: h("div", { class: "view" },
    heading("Projects", "Each sees its own memories and the general ones. The largest come first."),
    h("div", { class: "filters" }, query),
    region.element),
};
