// The daemon's doubts, for the user to settle.

import { get } from "../api.js";
import { opener } from "../cards.js";
import { button, empty, h, heading } from "../dom.js";
import { place } from "../place.js";
import { Region } from "../region.js";
import { write } from "../writes.js";

const MOST = 25;
const KINDS = {
  guarded: "Contradicts a core or immutable memory",
  change: "May have changed",
  near_repeat: "Looks like a repeat",
};
const ANSWERS = [
  ["replace", "Use the new", "The new one replaces the old."],
  ["keep_old", "Keep the old", "The old one stands."],
  ["keep_both", "Keep both", "Both are kept."],
];

const region = new Region();

function question({ id, text, kind, memory_ids: [older, newer] }) {
  const answers = ANSWERS.map(([resolution, label, done]) => {
    const settle = () => write("POST", `/questions/${id}`, { resolution }, { done });
    return button(label, settle, { "data-key": `${id}/${resolution}` });
  });
  return h("li", { class: "panel" },
    h("span", { class: "meta" }, KINDS[kind] ?? kind),
    h("p", { class: "said", id: `text-${id}` }, text),
    h("div", { class: "actions", role: "group", "aria-labelledby": `text-${id}` },
      answers,
      h("span", { class: "aside" }, h("a", opener(older), "Old memory"), h("a", opener(newer), "New memory"))));
}

export const questionList = (all) => h("ul", { class: "panels", "aria-label": "Questions" }, all.map(question));

function render({ questions: all }) {
  if (!all.length) return empty("Nothing to settle", "When two memories seem to disagree, the question waits here.");
  return [
    questionList(all.slice(-MOST).reverse()),
    all.length > MOST && h("p", { class: "pager" }, "Older questions appear as these are settled."),
  ];
}

export const questions = {
  title: "Questions",
  uses: ["project"],
  load: () => region.load((signal) => get("/questions", { project: place.project, limit: MOST + 1 }, signal), render),
  element: h("div", { class: "view" },
    heading("Questions", "Where memories seem to disagree, you decide."),
    region.element),
};
