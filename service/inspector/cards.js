// A memory in a list.

import { citedText } from "./cited.js";
import { h, words } from "./dom.js";
import { TIERS, capital, clip, date } from "./format.js";
import { linkTo, place } from "./place.js";

const SHOWN = 360;

export const badge = (text, kind = "") => h("span", { class: `badge ${kind}` }, text);

export const marks = (memory) => [
  memory.pinned && badge("Pinned", "pinned"),
  memory.tier !== "long_term" && badge(TIERS[memory.tier], memory.tier),
  memory.immutable && badge("Immutable"),
  !memory.trusted && badge("Untrusted", "bad"),
];

/** Attributes for whatever opens a memory. `j` and `k` step through these. `within` tells two on one page apart. */
export function opener(memory, fact = "", within = "") {
  const item = `${memory}/${fact}`;
  const isOpen = item === `${place.memory}/${place.fact}`;
  const keys = { "data-item": item, "data-key": within + item };
  return { ...linkTo({ memory, fact }), ...keys, "aria-current": isOpen && "true" };
}

/** The title or summary that its writer gave, or null where the daemon filled in the opening words. */
export function ownWords(memory, field) {
  const text = memory[field];
  const opening = memory.content.trimStart().slice(0, 2000).replace(/\s+/g, " ").trim();
  const filledIn = text === opening || (text.endsWith("…") && opening.startsWith(text.slice(0, -1)));
  return filledIn ? null : text;
}

/** An imported line's title is its headings, which are shown already. */
export function titleOf(memory) {
  const title = ownWords(memory, "title");
  return title && !memory.context?.includes(title) ? title : null;
}

/** The headings above an imported line. Under "Never", a line means the opposite. */
export const context = (memory) => memory.context && h("span", { class: "context", dir: "auto" }, memory.context);

/** The program that saved it, if that said who it was. */
export const agentOf = ({ metadata: { agent } }) => (typeof agent === "string" ? agent : null);

export const quotation = (memory, limit = 240) =>
  h("blockquote", { class: "said", dir: "auto" }, context(memory), clip(memory.content, limit));

/** Another memory in a line of its own, such as the one that this replaced. */
export const linked = (relation, memory, control) => h("div", { class: "linked" },
  h("span", { class: "meta" }, relation),
  h("a", { ...linkTo({ memory: memory.id, fact: "" }), dir: "auto" }, context(memory), clip(memory.content, 200)),
  control);

export const successorOf = (memory, { successor }) =>
  successor && linked(memory.status === "current" ? "Newer" : "Replaced by", successor);

export function card(memory, { before, after } = {}) {
  const title = titleOf(memory);
  const labels = [memory.project, memory.namespace, memory.speaker].filter(Boolean);
  const over = ["superseded", "ended", "archived"].includes(memory.status);
  return h("li", { class: over ? "card over" : "card", "data-row": true },
    before,
    h("a", opener(memory.id),
      context(memory),
      title && h("strong", { dir: "auto" }, clip(title, 200)),
      citedText(memory.content, [], { offset: memory.start ?? 0, limit: SHOWN, cut: memory.truncated }),
      h("span", { class: "meta" },
        memory.status !== "current" && badge(capital(memory.status), memory.status),
        memory.outdated_by && badge("May be outdated", "pending"),
        memory.times_said > 1 && badge(`Said ${memory.times_said} times`),
        marks(memory),
        h("span", { class: "dotted" },
          h("time", { datetime: memory.occurred_at }, date(memory.occurred_at)),
          labels.map((label) => h("span", null, words(clip(label, 40)))),
          memory.superseded_reason && h("span", null, words(memory.superseded_reason))))),
    after);
}
