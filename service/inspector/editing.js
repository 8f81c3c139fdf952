// Pin, edit and forget. These take a memory as GET /memories/{id} gives it: a search result may be cut short.

import { ownWords } from "./cards.js";
import { dialog } from "./dialogs.js";
import { button, byId, fill, h, offer } from "./dom.js";
import { TIERS, clip, count } from "./format.js";
import { go, place } from "./place.js";
import { write } from "./writes.js";

const patch = (memory, changes, outcome) => write("PATCH", `/memories/${memory.id}`, changes, outcome);

export function actions(memory) {
  if (memory.immutable) {
    const unlock = () => patch(memory, { immutable: false }, { done: "It can be changed now." });
    return h("div", { class: "actions" }, button("Allow changes", unlock));
  }
  const restore = () => write("POST", `/memories/${memory.id}/restore`, {}, { done: "It holds." });
  const pin = () => patch(memory, { pinned: !memory.pinned }, { done: memory.pinned ? "Unpinned." : "Pinned." });
  return h("div", { class: "actions" },
    button(memory.pinned ? "Unpin" : "Pin", pin, { "data-key": "pin" }),
    (memory.outdated_by || memory.superseded_by) && button("Still true", restore, { "data-key": "restore" }),
    button("Edit", () => edit(memory), { "data-key": "edit" }),
    button("Forget", () => forget(memory), { "data-key": "forget", class: "danger" }));
}

function forget(memory) {
  const facts = memory.facts.length ? ` and ${count(memory.facts.length, "fact")}` : "";
  const problem = h("div", { role: "alert" });
  const body = [
    h("blockquote", { class: "said", dir: "auto" }, clip(memory.content, 240)),
    h("p", null, `This erases the memory, its versions${facts} for good. It cannot be undone.`),
    problem,
  ];
  const after = () => place.memory === memory.id && go({ memory: "", fact: "" }, { replace: true });
  const outcome = { done: "Forgotten.", after, refused: tell(problem) };
  const submit = () => write("DELETE", `/memories/${memory.id}`, undefined, outcome);
  dialog({ title: "Forget this memory?", body, action: "Forget for good", danger: true, submit })
    .then((erased) => erased && byId("main").focus());
}

const tell = (problem) => (text) => fill(problem, h("p", { class: "notice bad" }, text));

function fieldsOf(memory) {
  const line = (value, placeholder) => h("input", { type: "text", dir: "auto", value, placeholder });
  const own = (field) => line(ownWords(memory, field), "The opening words");
  const content = h("textarea", { class: "said", dir: "auto", rows: 7, required: true, autofocus: true });
  content.value = memory.content;
  const split = (text) => text.split(",").map((tag) => tag.trim()).filter(Boolean);
  const fields = [
    { name: "content", label: "Text", control: content, wide: true },
    { name: "title", label: "Title", control: own("title"), wide: true },
    { name: "summary", label: "Summary", control: own("summary"), wide: true },
    { name: "project", label: "Project", control: line(memory.project) },
    { name: "namespace", label: "Namespace", control: line(memory.namespace) },
    { name: "tags", label: "Tags, with commas between", control: line(memory.tags.join(", ")), read: split },
    { name: "tier", label: "Tier", control: offer(h("select"), Object.entries(TIERS), memory.tier) },
  ];
  // A control rewrites line endings, so a change is judged against what it held at first.
  return fields.map((field) => ({ read: (text) => text || null, ...field, first: field.control.value }));
}

function edit(memory) {
  const fields = fieldsOf(memory);
  const changed = () => fields.filter(({ control, first }) => control.value !== first);
  const problem = h("div", { role: "alert" });
  // Only what changed is sent. The agent may have changed the rest since it was read.
  const submit = () => {
    const changes = changed().map(({ name, control, read }) => [name, read(control.value)]);
    const outcome = { done: "Saved. The earlier version is kept.", refused: tell(problem) };
    return !changes.length || patch(memory, Object.fromEntries(changes), outcome);
  };
  let warned = false;
  const oncancel = (event) => {
    if (warned || !changed().length) return;
    warned = true;
    event.preventDefault();
    tell(problem)("There are unsaved changes. Press Esc again to discard them.");
  };
  const rows = fields.map(({ label, control, wide }) =>
    h("label", { class: wide ? "field wide" : "field" }, label, control));
  const body = [h("div", { class: "fields" }, rows), problem];
  dialog({ title: "Edit the memory", body, action: "Save", submit, oncancel, wide: true });
}
