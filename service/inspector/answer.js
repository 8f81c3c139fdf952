// A question's short answer, and the words that it rests on.

import { context, opener } from "./cards.js";
import { h, notices, words } from "./dom.js";
import { clip } from "./format.js";

const ASKS = /^(who|whom|whose|what|which|when|where|why|how|is|are|was|were|do|does|did|has|have|can|should|will)\b/i;

export const isQuestion = (text) => ASKS.test(text) || /[?？؟]/.test(text);

const cited = (citation) => h("li", null,
  h("a", opener(citation.memory_id, "", "cited"),
    context(citation),
    h("q", { class: "said", dir: "auto" }, clip(citation.quote, 600)),
    citation.source && h("span", { class: "meta" }, words(clip(citation.source, 80)))));

export function answerPanel({ answer, short_answer: short, citations, warnings }) {
  // The answer is usually its citations, strung together. It is shown only when it says more.
  const rest = citations.reduce((text, { quote }) => text.replace(quote, ""), answer ?? "");
  const saysMore = /[\p{L}\p{N}]/u.test(rest);
  return h("section", { class: "panel answer", "aria-label": "Answer" },
    h("h2", { class: "label" }, "Answer"),
    !answer && h("p", null, "Memory holds no answer to that."),
    short && h("p", { class: "short", dir: "auto" }, short),
    saysMore && h("p", { class: "said", dir: "auto" }, answer),
    citations.length > 0 && h("ul", { class: "citations", "aria-label": "Citations" }, citations.map(cited)),
    notices(warnings));
}
