// A memory's text with its cited words marked.

import { h } from "./dom.js";

/**
 * `text` begins at `offset` of the whole memory, and `from` and `limit` choose the part of it to show.
 * All of these count code points, as the daemon does. A string's own indices count an emoji as two.
 */
export function citedText(text, facts, { offset = 0, from = 0, limit = Infinity, chosen = "", cut = false } = {}) {
  const points = Array.from(text.slice(0, (from + limit) * 2 + 1));
  const to = Math.min(points.length, from + limit);
  const inside = (at) => Math.min(Math.max(at - offset, from), to);
  const spans = facts.map(({ id, citation }) => ({ id, start: inside(citation.start), end: inside(citation.end) }));
  const singled = spans.some(({ id }) => id === chosen);
  // Citations can overlap, so the text is cut at every edge.
  const edges = [...new Set([from, to, ...spans.flatMap(({ start, end }) => [start, end])])].sort((a, b) => a - b);
  const pieces = edges.slice(1).map((end, at) => {
    const piece = points.slice(edges[at], end).join("");
    const over = spans.filter((span) => span.start < end && end <= span.end);
    if (!over.length) return piece;
    return h("mark", { class: singled && !over.some(({ id }) => id === chosen) && "other" }, piece);
  });
  const goesOn = cut || to < points.length;
  return h("p", { class: "said", dir: "auto" }, offset + from > 0 && "… ", pieces, goesOn && " …");
}
