// What was imported, to look at or take back, and the paths that are watched.

import { get } from "../api.js";
import { badge, quotation } from "../cards.js";
import { action, empty, h, heading, words } from "../dom.js";
import { clip, count, moment, number } from "../format.js";
import { linkTo } from "../place.js";
import { Pager, Region } from "../region.js";
import { confirmWrite } from "../writes.js";

const region = new Region();
const pager = new Pager(load);

const nameOf = ({ label }) => clip(label ?? "An import with no label", 200);
const sizeOf = ({ memories, states }) =>
  count(memories, "memory", "memories") + (states ? ` and ${count(states, "task")}` : "");

function undo(run) {
  const body = [
    quotation({ content: nameOf(run) }),
    h("p", null, `This erases its ${sizeOf(run)} for good. Any that you have since pinned or edited stay.`),
    h("p", null, "What it replaced, changed or ended holds again."),
  ];
  const asking = { title: "Undo this import?", body, action: "Erase them", danger: true };
  const done = (reply) => `Erased ${sizeOf(reply)}${reply.restored ? `, and restored ${number(reply.restored)}` : ""}.`;
  return confirmWrite(asking, () => ["POST", "/import/undo", { import_id: run.id }], { done });
}

function row(run) {
  const browsing = linkTo({ view: "browse", import: run.id, project: "", day: "" });
  return h("li", { class: "row", tabindex: 0, "data-item": run.id, "data-key": run.id, "data-row": true },
    h("div", null,
      h("h2", { class: "said" }, words(nameOf(run)), " ", !run.finished && badge("Unfinished", "pending")),
      h("span", { class: "meta dotted" },
        h("time", { datetime: run.started_at }, moment(run.started_at)),
        h("span", null, h("a", browsing, sizeOf(run))),
        ["changed", "ended"].map((what) => run[what] > 0 && h("span", null, `${number(run[what])} ${what}`)))),
    action("Undo", () => undo(run), { shortcut: "f", "data-key": `undo/${run.id}` }));
}

const watchedRow = ({ path, project, synced_at, problem }) => h("li", { class: "row" },
  h("div", null,
    h("code", null, words(path)),
    h("span", { class: "meta dotted" },
      h("span", null, synced_at ? `Read ${moment(synced_at)}` : "Not read yet"),
      project && h("span", null, words(clip(project, 40)))),
    problem && h("p", { class: "notice bad" }, problem)));

function render({ imports: all, watched }) {
  const [shown, controls] = pager.slice(all);
  const command = (text) => h("code", null, text);
  return [
    all.length
      ? h("ul", { class: "cards", "aria-label": "Imports" }, shown.map(row))
      : empty("Nothing was imported", ["Bring in notes or an export with ", command("hmr import"), "."]),
    controls,
    h("h2", { class: "divider" }, "Watched paths"),
    watched.length > 0 && h("ul", { class: "cards", "aria-label": "Watched paths" }, watched.map(watchedRow)),
    h("p", { class: "hint" },
      "Paths are added and dropped only with ", command("hmr import --watch"), " and ", command("--unwatch"), "."),
  ];
}

function load() {
  return region.load((signal) => get("/imports", {}, signal), render);
}

export const imports = {
  title: "Imports",
  uses: [],
  load,
  element: h("div", { class: "view" }, heading("Imports", "What was brought in, newest first."), region.element),
};
