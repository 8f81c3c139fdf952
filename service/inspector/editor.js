// The form that adds a memory or edits one.

import { get } from "./api.js";
import { ownWords } from "./cards.js";
import { dialog } from "./dialogs.js";
import { sideBySide } from "./difference.js";
import { dayInput, field, h, offer, textInput } from "./dom.js";
import { factsControl } from "./fact_fields.js";
import { TIERS, period, startOf } from "./format.js";
import { place } from "./place.js";
import { write } from "./writes.js";

const BLANK = { content: "", title: "", summary: "", tags: [], facts: [], tier: "long_term" };

const splitTags = (text) => text.split(",").map((tag) => tag.trim()).filter(Boolean);

function fieldsOf(memory) {
  const own = (name) => textInput(ownWords(memory, name), { placeholder: "The opening words" });
  const day = (name, label) => ({ name, label, control: dayInput(memory[name]), read: startOf });
  const content = h("textarea", { class: "said", dir: "auto", rows: 4, required: true, autofocus: true });
  content.value = memory.content;
  const tags = textInput(memory.tags.join(", "), { placeholder: "With commas" });
  const facts = factsControl(memory.facts);
  const fields = [
    { name: "content", label: "Text", control: content, size: "wide" },
    { name: "project", label: "Project", control: textInput(memory.project, { list: "projects", placeholder: "All" }) },
    { name: "namespace", label: "Namespace", control: textInput(memory.namespace) },
    { name: "tier", label: "Tier", control: offer(h("select"), Object.entries(TIERS), memory.tier) },
    day("occurred_at", "Said on"),
    day("valid_from", "True from"),
    day("valid_to", "No longer true from"),
    { name: "title", label: "Title", control: own("title") },
    { name: "summary", label: "Summary", control: own("summary") },
    { name: "tags", label: "Tags", control: tags, read: splitTags },
    { name: "facts", label: "Facts", control: facts, read: () => facts.stated(content.value) },
  ];
  // A control rewrites line endings, so a change is judged against what it held at first.
  return fields.map((each) => ({ read: (text) => text || null, ...each, first: each.control.value }));
}

const changed = (fields) => fields.filter(({ control, first }) => control.value !== first);

const changesIn = (fields) =>
  Object.fromEntries(changed(fields).map(({ name, control, read }) => [name, read(control.value)]));

const rows = (fields) => h("div", { class: "fields" },
  fields.map(({ label, control, size }) => control.element ?? field(label, control, size)));

function open(fields, options) {
  let warned = false;
  const oncancel = (event, tell) => {
    if (warned || !changed(fields).length) return;
    warned = true;
    event.preventDefault();
    tell("There are unsaved changes. Press Esc again to discard them.");
  };
  return dialog({ ...options, action: "Save", oncancel, wide: true });
}

export function add() {
  const fields = fieldsOf({ ...BLANK, project: place.project });
  const more = h("details", null, h("summary", null, h("span", { class: "more" }, "Dates, facts and labels")));
  more.append(rows(fields.slice(4)));
  const done = ({ created, superseded }) => {
    if (!created) return "That was remembered already.";
    return superseded.length ? "Saved. It replaces what was said before." : "Saved.";
  };
  const submit = (tell) => {
    const memory = { project: place.project, ...changesIn(fields), metadata: { agent: "inspector" } };
    return write(["POST", "/ingest", memory], { done, refused: (text) => tell(text) });
  };
  return open(fields, { title: "Add a memory", body: [rows(fields.slice(0, 4)), more], submit });
}

export function edit(memory) {
  const fields = fieldsOf(memory);
  let seen = memory;

  // Only what changed is sent, and only if nobody else has edited the memory since it was read.
  async function submit(tell) {
    const changes = changesIn(fields);
    if (!changed(fields).length) return true;
    const dated = "valid_from" in changes || "valid_to" in changes;
    const done = (reply) => (dated ? `Saved. It holds ${period(reply)}.` : "Saved. The earlier version is kept.");
    const refused = (text, code) => (code === "conflict" ? showConflict(tell) : tell(text));
    const if_unchanged_since = seen.edited_at ?? seen.recorded_at;
    // A fact that was removed must not be read from the text again.
    if (changes.facts) changes.read_facts = false;
    return write(["PATCH", `/memories/${memory.id}`, { ...changes, if_unchanged_since }], { done, refused });
  }

  /** The user has then seen the other version, so saving again goes over it. */
  const showConflict = (tell) => get(`/memories/${memory.id}`).then((theirs) => {
    const before = fieldsOf(seen);
    const labels = fieldsOf(theirs).filter(({ first }, at) => first !== before[at].first).map(({ label }) => label);
    const what = labels.length ? ` (${labels.join("; ").toLowerCase()})` : "";
    const [stored, yours] = sideBySide(theirs.content, fields[0].control.value);
    const side = (title, text) => h("section", { class: "panel" }, h("h3", { class: "label" }, title), text);
    seen = theirs;
    tell(`It was edited while you had it open${what}. Nothing was saved. Save again to put your changes over that.`,
      h("div", { class: "pair" }, side("Stored now", stored), side("Yours", yours)));
  }, (error) => tell(error.message));

  return open(fields, { title: "Edit the memory", body: rows(fields), submit });
}
