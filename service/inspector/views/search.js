// Recall, as an agent gets it, with the reasons.

import { answerPanel, isQuestion } from "../answer.js";
import { send } from "../api.js";
import { card } from "../cards.js";
import { askForm, empty, h, heading, labelled, notices, select } from "../dom.js";
import { EVERYTHING_KNOWN, linkTo, viewpoint } from "../place.js";
import { Region } from "../region.js";
import { explanation, scaleOf } from "../signals.js";
import { offerNamespaces } from "../viewpoint.js";

const region = new Region();
// An answer takes longer, and the results don't wait for it.
const answer = new Region();
const form = askForm({ label: "Query", placeholder: "Ask as your agent would", submit: "Recall" }, load);
const namespace = offerNamespaces(select([], load));
const most = select([["5", "5"], ["10", "10"], ["25", "25"]], load);
const deep = h("input", { type: "checkbox", role: "switch", onchange: load });

function results({ memories, faded_memories: faded, questions_to_consider: questions, reasoning, warnings }) {
  const scale = scaleOf([...memories, ...faded]);
  const cards = (hits) => hits.map((hit) => card(hit, { after: explanation(hit, scale, hit === memories[0]) }));
  return [
    h("p", { class: "reasoning", role: "status" }, reasoning),
    notices(warnings),
    memories.length
      ? h("ol", { class: "cards ranked", "aria-label": "Results" }, cards(memories))
      : empty("Nothing recalled", "No memory that holds here fits. Try another project, namespace or date."),
    faded.length > 0 && [
      h("h2", { class: "divider" }, "Faded: relevant, but no longer true"),
      h("ul", { class: "cards", "aria-label": "Faded memories" }, cards(faded)),
    ],
    questions.length > 0 && [
      h("h2", { class: "divider" }, "The agent would ask"),
      questions.map(({ text }) => h("p", { class: "notice" }, text, " ", h("a", linkTo({ view: "review" }), "Review"))),
    ],
  ];
}

function load() {
  const point = viewpoint();
  const request = {
    ...point,
    known_at: point.known_at ?? EVERYTHING_KNOWN,
    namespace: namespace.value || null,
    query: form.asked,
    effort: deep.checked ? "deep" : "fast",
  };
  const ask = (path, more) => (signal) => send("POST", path, { ...request, ...more }, signal);
  if (isQuestion(form.asked)) answer.load(ask("/query"), answerPanel);
  else answer.clear();
  if (form.asked) return region.load(ask("/recall", { top_k: Number(most.value), explain: true }), results);
  return region.load(async () => null, () => empty("Search, or ask", "A question gets its answer above the results."));
}

export const search = {
  title: "Search",
  uses: ["project", "date"],
  load,
  element: h("div", { class: "view" },
    heading("Search", "What your agent would recall, and why."),
    form.element,
    h("div", { class: "filters" },
      labelled("Namespace", namespace),
      labelled("At most", most),
      h("label", { class: "switch" }, deep, "Deep recall")),
    h("div", { class: "answering" }, answer.element),
    region.element),
};
