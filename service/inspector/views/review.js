// The daemon's questions and the judge's likely changes, one at a time.

import { get } from "../api.js";
import { agentOf, context, marks, opener, quotation } from "../cards.js";
import { sideBySide } from "../difference.js";
import { action, empty, fill, h, heading, words } from "../dom.js";
import { clip, date } from "../format.js";
import { place } from "../place.js";
import { Pager, Region } from "../region.js";
import { canUndo, confirmWrite, undoLast, write } from "../writes.js";

const PAGE = 25;
const KINDS = {
  guarded: "This contradicts a protected memory",
  change: "This may have changed",
  likely_change: "The judge thinks that this has changed",
  near_repeat: "These look alike",
};
const ANSWERS = [["replace", "Use the new", "r"], ["keep_old", "Keep the old", "o"], ["keep_both", "Keep both", "b"]];

const region = new Region();
const pager = new Pager(load);
let page;
let at = 0;
// What is on show is followed by its pair, since undoing an answer asks again under a new id.
let following;

const pairOf = (doubt) => doubt.memory_ids.join();

function settle(doubt, resolution) {
  if (!region.showing) return; // The last answer's doubt is still on show.
  const request = ["POST", `/questions/${doubt.id}`, { resolution }];
  const outcome = { done: (reply) => reply.outcome, undone: () => (following = pairOf(doubt)) };
  if (resolution !== "replace" || !doubt.old.immutable) return write(request, outcome).then((reply) => reply ?? load());
  const body = [
    quotation(doubt.old),
    h("p", null, "It was locked against change. This takes its place, and becomes immutable in turn:"),
    quotation(doubt.new),
  ];
  const asking = { title: "Replace an immutable memory?", body, action: "Replace it", danger: true };
  return confirmWrite(asking, () => request, outcome);
}

const side = (title, memory, text) => h("a", { ...opener(memory.id), class: "panel" },
  h("h3", { class: "label" }, title),
  context(memory),
  text,
  h("span", { class: "meta" },
    marks(memory),
    h("span", { class: "dotted" },
      h("span", null, date(memory.occurred_at)),
      [memory.project, agentOf(memory), memory.source].filter(Boolean)
        .map((label) => h("span", null, words(clip(label, 40)))))));

/** A question can be about one fact of a long memory, or one period. Otherwise it only repeats the two. */
const saysMore = ({ kind, text, old, new: newer }) =>
  kind === "guarded" && !(text.includes(`“${old.content}”`) && text.includes(`“${newer.content}”.`));

function draw() {
  const { doubts, next_cursor } = page;
  const undo = action("Undo", undoLast, { class: "quiet", shortcut: "u", disabled: !canUndo() });
  if (!doubts.length) {
    const nothing = empty("Nothing to review", "When two memories seem to disagree, they wait here.");
    if (canUndo()) nothing.append(undo);
    return [nothing, pager.controls(null)];
  }
  const doubt = doubts[at];
  following = pairOf(doubt);
  const [earlier, later] = sideBySide(doubt.old.content, doubt.new.content);
  const move = (label, by, shortcut) => action(label, () => {
    at += by;
    fill(region.element, draw());
  }, { class: "quiet", shortcut, disabled: !doubts[at + by] });
  return [
    h("div", { class: "actions doubt" },
      h("h2", null, KINDS[doubt.kind] ?? doubt.kind),
      h("span", { class: "actions aside" },
        move("Back", -1, "k"), `${at + 1} of ${doubts.length}${next_cursor ? "+" : ""}`, move("Skip", 1, "j"))),
    h("div", { class: "pair" }, side("Old", doubt.old, earlier), side("New", doubt.new, later)),
    saysMore(doubt) && h("p", { class: "reasoning" }, doubt.text),
    h("div", { class: "actions answers", role: "group", "aria-label": "Answers" },
      ANSWERS.map(([resolution, label, shortcut]) => action(label, () => settle(doubt, resolution), { shortcut })),
      h("span", { class: "aside" }, undo)),
    pager.controls(next_cursor),
  ];
}

function render(reply) {
  page = reply;
  const found = page.doubts.findIndex((doubt) => pairOf(doubt) === following);
  at = found >= 0 ? found : Math.max(0, Math.min(at, page.doubts.length - 1));
  return draw();
}

function load() {
  const query = { ...pager.paged({ project: place.project }), limit: PAGE };
  return region.load((signal) => get("/review", query, signal), render);
}

export const review = {
  title: "Review",
  uses: ["project"],
  load,
  // A pair must never change under the reader's hand, so only an empty queue looks for more.
  beat: () => region.showing && !page.doubts.length && load(),
  element: h("div", { class: "view" },
    heading("Review", "Where memories seem to disagree, you decide."),
    region.element),
};
