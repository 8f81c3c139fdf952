// The first screen: what was saved and replaced lately, or how to begin.

import { get } from "../api.js";
import { agentOf, card, linked, successorOf } from "../cards.js";
import { forget, stillTrue } from "../corrections.js";
import { action, empty, h, heading, words } from "../dom.js";
import { add } from "../editor.js";
import { clip, date, dayOf, moment, timeOfDay } from "../format.js";
import { place } from "../place.js";
import { Pager, Region } from "../region.js";

const PAGE = 25;
const MINUTE = 60_000;
const WRITERS = new Map([["inspector", "you, here"], ["hmr prompt", "you, in a prompt"]]);

const region = new Region();
const pager = new Pager(load);

function writer(memory) {
  const [agent, source] = [agentOf(memory), memory.source];
  if (agent) return ["by ", words(WRITERS.get(agent) ?? clip(agent, 60))];
  if (WRITERS.has(source)) return `by ${WRITERS.get(source)}`;
  return source && ["from ", words(clip(source, 60))];
}

function entry({ at, memory, links }) {
  const undo = (run, label, shortcut, key) =>
    action("Undo", run, { class: "quiet", shortcut, "aria-label": label, title: label, "data-key": `undo/${key}` });
  const savedEarlier = Date.parse(at) - Date.parse(memory.recorded_at) > MINUTE;
  const told = h("div", { class: "meta told" },
    h("span", null, `${timeOfDay(at)} · Saved `, savedEarlier && `${moment(memory.recorded_at)} `, writer(memory)),
    !memory.immutable && undo(() => forget(memory, "Undo this save?"), "Undo the save", "f", memory.id));
  const earlier = links.replaced.map((old) => linked(old.status === "current" ? "May replace" : "Replaced", old,
    undo(() => stillTrue(old), "Undo the replacement", "t", `${memory.id}/${old.id}`)));
  return card(memory, { before: told, after: [earlier, successorOf(memory, links)] });
}

function welcome() {
  const step = (title, ...body) => h("li", { class: "panel" }, h("h3", null, title), body);
  return [
    h("h2", { class: "welcome" }, "Nothing is remembered yet"),
    h("ol", { class: "panels steps" },
      step("Connect your agents",
        h("p", null, "Run ", h("code", null, "hmr setup"), ", then tell an agent something to remember.")),
      step("Bring what you have",
        h("p", null, "Run ", h("code", null, "hmr import --find"), " to see what this machine has to import.")),
      step("Or write the first one here",
        h("p", null, "One lasting fact, preference or decision, as a sentence that stands alone."),
        action("Add a memory", add, { class: "primary" }))),
  ];
}

function render({ events, next_cursor }) {
  if (!events.length && pager.atStart) {
    return place.project ? empty("Nothing in this project yet", "Press a to add a memory to it.") : welcome();
  }
  const days = Map.groupBy(events, ({ at }) => dayOf(at));
  return [
    [...days].map(([day, saved]) => {
      const title = day === dayOf(Date.now()) ? "Today" : date(saved[0].at);
      return [h("h2", { class: "divider" }, title), h("ul", { class: "cards", "aria-label": title }, saved.map(entry))];
    }),
    pager.controls(next_cursor),
  ];
}

function load() {
  const query = { ...pager.paged({ project: place.project, project_only: place.own }), limit: PAGE };
  return region.load((signal) => get("/activity", query, signal), render);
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
