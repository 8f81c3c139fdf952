// Why a result ranked where it did. docs/ranking.md defines the signals.

import { h, words } from "./dom.js";
import { clip, spaced } from "./format.js";
import { linkTo } from "./place.js";

// Signals with the same words share a bar: `alone_meaning` is only more weight on `meaning`.
const WORDS = {
  meaning: "Close in meaning",
  alone_meaning: "Close in meaning",
  keywords: "Matches the keywords",
  alone_keywords: "Matches the keywords",
  stands_out: "Closer in meaning than the rest",
  generic: "Resembles any request of this kind",
  linked: "Shares a name with a good match",
  linked_gap: "Shares a name with a good match",
  own_project: "Belongs to this project",
  some_project: "Belongs to one project only",
  same_project: "In the project of the best matches",
  has_date: "Is tied to a date",
  is_preference: "Reads as a preference",
  is_event: "Reads as an event",
  is_fact: "Reads as a plain fact",
  new_words: "Brings the query’s words into the talk",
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
  two_before: "The speaker’s last turn is close",
  next: "The reply to it is close",
  answers: "Answers a matching question",
  is_question: "Is itself a question",
  impersonal: "Has no “I” or “we”",
  opens_session: "Opens a conversation",
  alone: "A note that stands alone",
  reranker: "The reranker’s reading",
};

const PLACED = {
  pinned: () => "It is pinned and bears on the query, so it goes first.",
  successor: (other) => ["It stands in for ", other("a memory that it replaced or outdated"), ", which matched."],
  newer: (other) => ["It is newer than ", other("the best match"), " and says nearly the same, so it goes first."],
  restates: (other) => ["It is pinned, so it stands for ", other("a memory that says the same"), ", which matched."],
};

/** A hit that was placed by a rule has none: they aren't what put it there. */
function shares({ explain, placed }) {
  const summed = new Map();
  for (const [name, share] of Object.entries((!placed && explain) || {})) {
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
  const link = (id) => (text) => h("a", linkTo({ memory: id, fact: "" }), text);
  const folded = (...body) => h("details", { class: "why", open },
    h("summary", { "data-key": `why/${hit.id}` }, score, h("span", { class: "more" }, "Why it ranked here")),
    body);
  if (hit.placed) return folded(h("p", null, PLACED[hit.placed.reason](link(hit.placed.memory_id))));
  if (!found.length) return h("p", { class: "why" }, score);
  const rows = found.map(([label, share]) => {
    const extent = { "--from": (Math.min(share, 0) - least) / width, "--size": Math.abs(share) / width };
    return h("tr", { class: share < 0 && "against" },
      h("th", { scope: "row" }, label),
      h("td", { class: "gauge", "--zero": -least / width }, h("span", extent)),
      h("td", null, signed(share)));
  });
  const total = found.reduce((sum, [, share]) => sum + share, 0);
  return folded(
    hit.via && h("p", null,
      "Reached through “", words(clip(hit.via.name, 60)), "”, which is in ", link(hit.via.memory_id)("a good match"),
      "."),
    h("table", { "aria-label": "Signals" },
      h("tbody", null, rows),
      h("tfoot", null, h("tr", null, h("th", { scope: "row" }, "Total"), h("td"), h("td", null, signed(total))))));
}
