// Why a result ranked where it did. docs/ranking.md defines the signals.

import { h } from "./dom.js";
import { spaced } from "./format.js";

// Signals with the same words share a bar: `alone_meaning` is only more weight on `meaning`.
const WORDS = {
  meaning: "Close in meaning",
  alone_meaning: "Close in meaning",
  keywords: "Matches the keywords",
  alone_keywords: "Matches the keywords",
  typical: "Resembles most memories",
  theme: "On the theme of the best matches",
  coverage: "Share of the query’s words",
  rarest_word: "Has a rare word of the query",
  names: "Has the names asked about",
  identifier: "Has the exact identifier",
  length: "Length: short notes say little",
  date: "Fits the date asked about",
  said_then: "Said on that date",
  names_date: "Names that date",
  names_other_date: "Names another date",
  says_when: "Says when",
  other_speaker: "Someone else said it",
  window: "Nearby turns match",
  with_previous: "Matches with the turn before",
  session: "Its conversation matches",
  two_before: "The speaker’s last turn is close",
  next: "The reply to it is close",
  answers: "Answers a matching question",
  is_question: "Is itself a question",
  impersonal: "Has no “I” or “we”",
  opens_session: "Opens a conversation",
  alone: "A note that stands alone",
  reranker: "The reranker’s reading",
};

function shares({ explain }) {
  const summed = new Map();
  for (const [name, share] of Object.entries(explain ?? {})) {
    const label = WORDS[name] ?? spaced(name);
    summed.set(label, (summed.get(label) ?? 0) + share);
  }
  return [...summed].filter(([, share]) => Math.abs(share) >= 0.005).sort((a, b) => b[1] - a[1]);
}

/** One scale for all the results of a search, so that their bars compare. */
export function scaleOf(hits) {
  const all = hits.flatMap(shares).map(([, share]) => share);
  const least = Math.min(0, ...all);
  return { least, width: Math.max(0.01, ...all) - least };
}

const signed = (share) => `${share < 0 ? "−" : "+"}${Math.abs(share).toFixed(2)}`;

export function explanation(hit, { least, width }, open) {
  const found = shares(hit);
  const verdict = hit.score > 0.8 ? "Clear hit" : hit.score < 0.4 ? "Probably unrelated" : "Related";
  const score = h("span", { class: "score", "--score": hit.score }, `${verdict}, ${hit.score.toFixed(2)}`);
  if (!found.length) return h("p", { class: "why" }, score);
  const rows = found.map(([label, share]) => {
    const extent = { "--from": (Math.min(share, 0) - least) / width, "--size": Math.abs(share) / width };
    return h("tr", { class: share < 0 && "against" },
      h("th", { scope: "row" }, label),
      h("td", { class: "gauge", "--zero": -least / width }, h("span", extent)),
      h("td", null, signed(share)));
  });
  const total = found.reduce((sum, [, share]) => sum + share, 0);
  return h("details", { class: "why", open },
    h("summary", { "data-key": `why/${hit.id}` }, score, h("span", { class: "more" }, "Why it ranked here")),
    h("table", { "aria-label": "Signals" },
      h("tbody", null, rows),
      h("tfoot", null, h("tr", null, h("th", { scope: "row" }, "Total"), h("td"), h("td", null, signed(total))))));
}
