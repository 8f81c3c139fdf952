// A memory's versions. They are fetched only when asked for, since each comes whole.

import { get } from "./api.js";
import { h } from "./dom.js";
import { moment, spaced } from "./format.js";
import { Region } from "./region.js";

const COMPARED = [
  "content", "type", "tags", "confidence", "metadata", "namespace", "project", "source", "speaker", "session",
  "occurred_at", "tier", "pinned", "immutable", "trusted",
];

function changes(version, before) {
  if (!before) return "first saved";
  const differs = (name) => JSON.stringify(version[name]) !== JSON.stringify(before[name]);
  // A title and a summary follow the text unless they were given, so they count only when it stood still.
  const names = [...COMPARED, ...(differs("content") ? [] : ["title", "summary"])].filter(differs);
  return names.length ? `changed ${names.map(spaced).join(", ")}` : "revised";
}

function render({ versions: all }) {
  const rows = all.map((version, at) => [version, all[at - 1]]).reverse();
  return h("ol", { class: "versions" }, rows.map(([version, before]) =>
    h("li", null,
      h("span", { class: "meta" }, `${moment(version.edited_at ?? version.recorded_at)}: ${changes(version, before)}`),
      version.content !== before?.content && h("p", { class: "said", dir: "auto" }, version.content))));
}

export function versions({ id, edited_at }) {
  if (!edited_at) return h("p", { class: "meta" }, "Never edited.");
  const region = new Region();
  const read = (signal) => get(`/memories/${id}/history`, {}, signal);
  const ontoggle = ({ target }) => target.open && region.load(read, render);
  return h("details", { ontoggle },
    h("summary", { "data-key": "versions" }, h("span", { class: "more" }, `Last edited ${moment(edited_at)}`)),
    region.element);
}
