// Chooses many memories, or all that match, and acts on them.

import { quotation } from "./cards.js";
import { toast } from "./dialogs.js";
import { action, field, fill, h, textInput } from "./dom.js";
import { clip, count } from "./format.js";
import { attempt, confirmWrite, write } from "./writes.js";

const ACTIONS = {
  pin: { label: "Pin", done: "Pinned", shortcut: "P" },
  unpin: { label: "Unpin", done: "Unpinned" },
  archive: { label: "Archive", done: "Archived", shortcut: "A" },
  unarchive: { label: "Unarchive", done: "Unarchived" },
  move: { label: "Move", done: "Moved", shortcut: "M", caution: "Their facts move too, and meet the project’s." },
  forget: { label: "Forget", done: "Forgot", shortcut: "F", caution: "This erases them and their facts for good." },
};

const memories = (number) => count(number, "memory", "memories");
const spared = (reply) =>
  (reply.spared ? ` ${count(reply.spared, "immutable one is", "immutable ones are")} left alone.` : "");

export class Selection {
  chooser = h("div", { class: "chooser actions", hidden: true });
  // It goes below the list, or its coming would move the checkboxes from under the pointer.
  tools = h("div", { class: "tools actions", role: "group", "aria-label": "Selection", hidden: true });
  #ids = new Set();
  #all = false;
  #filters;
  #boxes = new Map();

  /** Call it before drawing a page. Other filters empty the selection, or it would hold what is out of sight. */
  begin(filters) {
    this.#boxes.clear();
    if (JSON.stringify(filters) !== JSON.stringify(this.#filters)) this.#clear();
    this.#filters = filters;
  }

  checkbox({ id, content }) {
    const onchange = () => {
      // Leaving one out of "all that match" falls back to this page.
      if (this.#all) this.#ids = new Set(this.#boxes.keys());
      this.#all = false;
      this.#ids[box.checked ? "add" : "delete"](id);
      this.show();
    };
    const labels = { "aria-label": `Select: ${clip(content, 60)}`, "data-shortcut": "x", "data-key": `select/${id}` };
    const box = h("input", { type: "checkbox", onchange, ...labels });
    this.#boxes.set(id, box);
    return box;
  }

  show() {
    for (const [id, box] of this.#boxes) box.checked = this.#all || this.#ids.has(id);
    const any = this.#all || this.#ids.size > 0;
    const choose = (label, change, shortcut) => action(label, () => {
      change();
      this.show();
    }, { class: "quiet", shortcut });
    this.chooser.hidden = !this.#boxes.size;
    fill(this.chooser,
      choose("Select this page", () => this.#boxes.forEach((_, id) => this.#ids.add(id)), "X"),
      choose("Select all that match", () => (this.#all = true), "*"));
    this.tools.hidden = !any;
    fill(this.tools,
      any && h("strong", { role: "status" }, this.#all ? "All that match" : `${this.#ids.size} selected`),
      any && choose("Clear", () => this.#clear(), "c"),
      any && h("span", { class: "actions aside" }, Object.entries(ACTIONS).map(([name, { label, shortcut }]) =>
        action(label, () => this.#act(name), { class: name === "forget" && "danger", shortcut }))));
  }

  #clear() {
    this.#ids.clear();
    this.#all = false;
  }

  /** In a large store this can take seconds. */
  async #count(which) {
    this.tools.classList.add("counting");
    const counted = await attempt(["POST", "/bulk", which]);
    this.tools.classList.remove("counting");
    return counted;
  }

  /** It acts at once only on what was picked by hand and can be undone. Otherwise it counts, and asks. */
  async #act(name) {
    const { label, done, caution } = ACTIONS[name];
    const given = Object.entries(this.#filters).filter(([, value]) => value);
    const which = { action: name, ...(this.#all ? { matching: Object.fromEntries(given) } : { ids: [...this.#ids] }) };
    const said = (reply) => `${done} ${memories(reply.memories)}.${spared(reply)}`;
    const outcome = { done: said, after: () => this.#clear() };
    if (!this.#all && !caution) return write(["POST", "/bulk", { ...which, confirm: true }], outcome);
    const counted = await this.#count(which);
    if (!counted) return;
    if (!counted.memories) return toast(`There is nothing to change.${spared(counted)}`);
    const to = textInput("", { list: "projects", placeholder: "None: they hold in all projects", autofocus: true });
    const body = [
      counted.samples.map((sample) => quotation(sample, 100)),
      name === "move" && field("To the project", to),
      h("p", null, caution ?? "You can undo this.", spared(counted)),
    ];
    const danger = name === "forget";
    const title = `${label} ${memories(counted.memories)}?`;
    const asking = { title, body, danger, action: danger ? "Forget for good" : label };
    const request = () => ["POST", "/bulk", { ...which, to: to.value, confirm: true, at_most: counted.memories }];
    return confirmWrite(asking, request, outcome);
  }
}
