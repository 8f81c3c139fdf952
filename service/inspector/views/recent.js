// The first screen: what was saved and replaced lately, or how to begin.

import { get } from "../api.js";
import { card, linked, successorOf } from "../cards.js";
import { forget, stillTrue } from "../corrections.js";
import { action, empty, h, heading, words } from "../dom.js";
import { add } from "../editor.js";
import { clip, date, dayOf, timeOfDay } from "../format.js";
import { place } from "../place.js";
import { Pager, Region } from "../region.js";

const PAGE = 25;
const WRITERS = new Map([["inspector", "you, here"], ["hmr prompt", "you, in a prompt"]]);

const region = new Region();
const pager = new Pager(load);

function writer({ metadata: { agent }, source }) {
  if (typeof agent === "string") return ["by ", words(WRITERS.get(agent) ?? clip(agent, 60))];
  if (WRITERS.has(source)) return `by ${WRITERS.get(source)}`;
  return source && ["from ", words(clip(source, 60))];
}

function entry(memory, links) {
  const undo = (run, label, key) =>
    action("Undo", run, { class: "quiet", "aria-label": label, title: label, "data-key": `undo/${key}` });
  const told = h("div", { class: "meta told" },
    h("span", null, `${timeOfDay(memory.recorded_at)} · Saved `, writer(memory)),
    !memory.immutable && undo(() => forget(memory, "Undo this save?"), "Undo the save", memory.id));
  const earlier = links.replaced.map((old) => linked(old.status === "current" ? "May replace" : "Replaced", old,
    undo(() => stillTrue(old), "Undo the replacement", `${memory.id}/${old.id}`)));
  return card(memory, { before: told, after: [earlier, successorOf(memory, links)] });
}

function welcome() {
  const step = (title, ...body) => h("li", { class: "panel" }, h("h3", null, title), body);
  return [
    h("h2", { class: "welcome" }, "Nothing is remembered yet"),
    h("ol", { class: "panels steps" },
      step("Connect your agents",
        h("p", null, "Run ", h("code", null, "hmr setup"), ", then tell an agent: “Remember that I take tea black.”")),
      step("Bring what you have",
        h("p", null, "Run ", h("code", null, "hmr import"), " with your notes, or another memory’s export.")),
      step("Or write the first one here",
        h("p", null, "One lasting fact, preference or decision, as a sentence that stands alone."),
        action("Add a memory", add, { class: "primary" }))),
  ];
}

function render({ memories, links, next_cursor }) {
  if (!memories.length && pager.atStart) {
    return place.project ? empty("Nothing in this project yet", "Press a to add a memory to it.") : welcome();
  }
  const days = Map.groupBy(memories, ({ recorded_at }) => dayOf(recorded_at));
  return [
    [...days].map(([day, saved]) => {
      const title = day === dayOf(Date.now()) ? "Today" : date(saved[0].recorded_at);
      const entries = saved.map((memory) => entry(memory, links[memory.id]));
      return [h("h2", { class: "divider" }, title), h("ul", { class: "cards", "aria-label": title }, entries)];
    }),
    pager.controls(next_cursor),
  ];
}

function load() {
  const filters = pager.paged({ project: place.project, project_only: place.own });
  // The turns that a hook keeps would bury everything else.
  const query = { ...filters, without_tag: "hmr capture", include_untrusted: true, links: true, limit: PAGE };
  return region.load((signal) => get("/memories", query, signal), render);
}

export const recent = {
  title: "Recent",
  uses: ["project", "own"],
  load,
  beat: (storeGrew) => storeGrew && region.showing && load(),
  element: h("div", { class: "view" },
    heading("Recent", "What was saved and replaced lately, and by whom."),
    region.element),
};
