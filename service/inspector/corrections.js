// What can be done to one memory, short of rewording it.

import { quotation } from "./cards.js";
import { action, h } from "./dom.js";
import { edit } from "./editor.js";
import { go, place } from "./place.js";
import { chooseSuccessor } from "./successor.js";
import { confirmWrite, write } from "./writes.js";

const patch = ({ id }, changes) => ["PATCH", `/memories/${id}`, changes];

function setFlag(memory, name, value, done) {
  return write(patch(memory, { [name]: value }), { done, undo: patch(memory, { [name]: !value }) });
}

export const togglePin = (memory) => setFlag(memory, "pinned", !memory.pinned, memory.pinned ? "Unpinned." : "Pinned.");

export const archive = (memory) => setFlag(memory, "archived", true, "Archived. The agent no longer gets it.");

// Its facts have their own dates, so the reply may not be what was asked for.
const holdsAgain = ({ status }) => (status === "current" ? "It holds." : `It is ${status}, going by its facts.`);

export function stillTrue(memory) {
  if (memory.status === "archived") return setFlag(memory, "archived", false, holdsAgain);
  if (memory.status !== "ended") return write(["POST", `/memories/${memory.id}/restore`], { done: holdsAgain });
  const undo = patch(memory, { valid_to: memory.valid_to });
  return write(patch(memory, { valid_to: null }), { done: holdsAgain, undo });
}

function noLongerTrue(memory) {
  const undo = patch(memory, { valid_to: memory.valid_to });
  return write(patch(memory, { valid_to: new Date() }), { done: "It has ended. It stays in the past.", undo });
}

export function forget(memory, title = "Forget this memory?") {
  const body = [
    quotation(memory),
    h("p", null, "This erases it for good, with its versions and facts. What it replaced holds again."),
  ];
  const after = () => place.memory === memory.id && go({ memory: "", fact: "" }, { replace: true });
  const asking = { title, body, action: "Forget for good", danger: true };
  return confirmWrite(asking, () => ["DELETE", `/memories/${memory.id}`], { done: "Forgotten.", after });
}

/** Takes a memory as GET /memories/{id} gives it: a search result may be cut short. */
export function corrections(memory) {
  const offered = (label, run, shortcut, more) => action(label, () => run(memory), { shortcut, ...more });
  if (memory.immutable) {
    const unlock = () => setFlag(memory, "immutable", false, "It can be changed now.");
    return h("div", { class: "actions" }, action("Allow changes", unlock));
  }
  const holds = memory.status === "current";
  const doubted = memory.outdated_by || ["superseded", "ended", "archived"].includes(memory.status);
  return [
    h("div", { class: "actions" },
      offered(memory.pinned ? "Unpin" : "Pin", togglePin, "p"),
      offered("Edit", edit, "e"),
      offered("Forget", forget, "f", { class: "danger" })),
    h("div", { class: "actions", role: "group", "aria-label": "Is it true?" },
      doubted && offered("Still true", stillTrue, "t"),
      holds && offered("No longer true", noLongerTrue, "l"),
      holds && offered("Replaced by…", chooseSuccessor, "s")),
  ];
}
