// Paused tasks, to find, finish and delete.

import { get } from "../api.js";
import { badge, quotation } from "../cards.js";
import { action, empty, h, heading, labelled, searchBox, select, words } from "../dom.js";
import { clip, moment } from "../format.js";
import { place } from "../place.js";
import { Pager, Region } from "../region.js";
import { confirmWrite, write } from "../writes.js";

const PAGE = 20;

const region = new Region();
const pager = new Pager(load);
const query = searchBox("Search the tasks", load);
const status = select([["open", "Open"], ["finished", "Finished"], ["", "All"]], load);
status.value = "open";

const goalOf = ({ goal }) => clip(goal ?? "No goal was given", 1000);
const finishing = ({ runtime_id }) => ["POST", `/states/${runtime_id}/finish`];
const reopening = ({ runtime_id }) => ["POST", "/save_state", { runtime_id }];

const finish = (task) => write(finishing(task), { done: "Finished.", undo: reopening(task) });
const reopen = (task) => write(reopening(task), { done: "It is open again.", undo: finishing(task) });

function remove(task) {
  const body = [quotation({ content: goalOf(task) }), h("p", null, "This erases it and its earlier states for good.")];
  const asking = { title: "Delete this task?", body, action: "Delete for good", danger: true };
  return confirmWrite(asking, () => ["DELETE", `/states/${task.runtime_id}`], { done: "Deleted." });
}

function panel(task) {
  const { runtime_id: id, plan, context, project, saved_at, finished_at } = task;
  const offered = (label, run, shortcut, more) =>
    action(label, () => run(task), { shortcut, "data-key": `${shortcut}/${id}`, ...more });
  return h("li", { class: "panel", tabindex: 0, "data-item": id, "data-key": id, "data-row": true },
    h("span", { class: "meta" },
      finished_at && badge(`Finished ${moment(finished_at)}`),
      h("span", { class: "dotted" },
        h("time", { datetime: saved_at }, moment(saved_at)),
        project && h("span", null, words(clip(project, 40))),
        h("code", null, id))),
    h("h2", { class: "said", dir: "auto" }, goalOf(task)),
    plan.length > 0 && h("ol", { class: "plan" }, plan.map((step) => h("li", null, words(clip(step, 1000))))),
    Object.keys(context).length > 0 && h("details", null,
      h("summary", null, h("span", { class: "more" }, "Context")),
      h("pre", null, clip(JSON.stringify(context, null, 2), 20_000))),
    h("div", { class: "actions" },
      finished_at ? offered("Reopen", reopen, "x") : offered("Finish", finish, "x"),
      offered("Delete", remove, "f", { class: "danger" })));
}

function load() {
  const filters = { project: place.project, status: status.value, query: query.value.trim() };
  const nothing = filters.query
    ? empty("No task matches", "A task needs all the words. Try fewer, or another status.")
    : empty("No tasks here", "When an agent pauses a task, its goal and plan are kept here.");
  const asked = { ...pager.paged(filters), limit: PAGE };
  return region.load((signal) => get("/states", asked, signal), ({ states, next_cursor }) => [
    states.length ? h("ul", { class: "panels", "aria-label": "Tasks" }, states.map(panel)) : nothing,
    pager.controls(next_cursor),
  ]);
}

export const tasks = {
  title: "Tasks",
  uses: ["project"],
  load,
  element: h("div", { class: "view" },
    heading("Tasks", "Work that was paused, newest first."),
    h("div", { class: "filters" }, query, labelled("Status", status)),
    region.element),
};
