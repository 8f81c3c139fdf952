// Recall, as an agent gets it, with the reasons.

import { get, send } from "../api.js";
import { card, cardList } from "../cards.js";
import { empty, h, heading, labelled, notices, select } from "../dom.js";
import { place, viewpoint } from "../place.js";
import { Region } from "../region.js";
import { explanation, scaleOf } from "../signals.js";
import { offerNamespaces } from "../viewpoint.js";
import { questionList } from "./questions.js";

// A recall counts towards promoting a short-term memory unless it names a time, and looking should change nothing.
// Knowing everything, the daemon takes `as_of` to be its own now.
const EVERYTHING_KNOWN = "9000";

const region = new Region();
const query = h("input", {
  id: "query",
  type: "search",
  dir: "auto",
  placeholder: "Ask as your agent would",
  "aria-label": "Query",
  autocomplete: "off",
  oninput: () => !query.value && ask(),
});
const namespace = offerNamespaces(select([], load));
const most = select([["5", "5"], ["10", "10"], ["25", "25"]], load);
const deep = h("input", { type: "checkbox", role: "switch", onchange: load });
let asked = "";

function ask(event) {
  event?.preventDefault();
  asked = query.value.trim();
  load();
}

function results({ memories, faded_memories: faded, questions_to_consider: questions, reasoning, warnings }) {
  const scale = scaleOf([...memories, ...faded]);
  const cards = (hits) => hits.map((hit) => card(hit, explanation(hit, scale, hit === memories[0])));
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
    questions.length > 0 && [h("h2", { class: "divider" }, "The agent would ask"), questionList(questions)],
  ];
}

function latest({ memories }) {
  if (memories.length) return [h("h2", { class: "divider" }, "Latest"), cardList("Latest", memories)];
  const filtered = place.day || place.project || namespace.value;
  if (filtered) return empty("Nothing here", "Try another project, namespace or date.");
  return empty("Nothing remembered yet", "Tell your agent something worth keeping, and it will appear here.");
}

function load() {
  const filters = { ...viewpoint(), namespace: namespace.value || null };
  if (!asked) return region.load((signal) => get("/memories", { ...filters, limit: 5 }, signal), latest);
  const request = {
    ...filters,
    known_at: filters.known_at ?? EVERYTHING_KNOWN,
    query: asked,
    top_k: Number(most.value),
    effort: deep.checked ? "deep" : "fast",
    explain: true,
  };
  return region.load((signal) => send("POST", "/recall", request, signal), results);
}

export const search = {
  title: "Search",
  uses: ["project", "date"],
  load,
  element: h("div", { class: "view" },
    heading("Search", "What your agent would recall, and why."),
    h("form", { class: "ask", role: "search", onsubmit: ask }, query, h("button", { class: "primary" }, "Recall")),
    h("div", { class: "filters" },
      labelled("Namespace", namespace),
      labelled("At most", most),
      h("label", { class: "switch" }, deep, "Deep recall")),
    region.element),
};
