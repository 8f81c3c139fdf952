// What the hooks tell an agent: at the start of a conversation, and at a prompt.

import { send } from "../api.js";
import { opener } from "../cards.js";
import { archive, togglePin } from "../corrections.js";
import { action, askForm, h, heading, notices } from "../dom.js";
import { count } from "../format.js";
import { place } from "../place.js";
import { Region } from "../region.js";

const atStart = new Region();
const atPrompt = new Region();
const form = askForm({ label: "Prompt", placeholder: "What would a prompt add?", submit: "Try" }, tryPrompt);

function line({ text, heading: isHeading, memory }) {
  if (isHeading) return h("li", null, h("h3", null, text));
  if (!/^(- | )/.test(text)) return h("li", { class: "frame" }, text);
  if (!memory) return h("li", { class: "plain", dir: "auto" }, text.replace(/^- /, ""));
  const offered = (label, run, shortcut) =>
    action(label, () => run(memory), { class: "quiet", shortcut, "data-key": `${shortcut}/${memory.id}` });
  return h("li", { class: "line", "data-row": true },
    h("a", { ...opener(memory.id), class: "said", dir: "auto" }, text.slice(2)),
    !memory.immutable && h("span", null,
      offered(memory.pinned ? "Unpin" : "Pin", togglePin, "p"),
      offered("Drop", archive, "x")));
}

const render = (label, nothing) => ({ text, lines, would_save: dictated }) => [
  h("h2", { class: "divider" }, label, text && ` · ${count(text.length, "character")}`),
  notices(dictated.map((words) => `Sent to an agent, this prompt would also save: “${words}”`)),
  text && h("ul", { class: "panel briefing", "aria-label": label }, lines.map(line)),
  !text && h("p", { class: "hint" }, nothing),
];

const preview = (prompt) => (signal) => send("POST", "/preview", { project: place.project, prompt }, signal);

function tryPrompt() {
  if (!form.asked) return atPrompt.clear();
  return atPrompt.load(preview(form.asked), render("At this prompt", "Nothing: no memory plainly bears on it."));
}

function load() {
  tryPrompt();
  const where = place.project ? "At the start" : "At the start, outside any project";
  return atStart.load(preview(null), render(where, "Nothing yet. Pin a memory, and it is always here."));
}

export const briefing = {
  title: "Briefing",
  uses: ["project"],
  load,
  element: h("div", { class: "view" },
    heading("Briefing", "What your agent is told. Pin a line to keep it there, or drop it to archive its memory."),
    form.element,
    atPrompt.element,
    atStart.element),
};
