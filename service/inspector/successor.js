// Asks what has replaced a memory: one that is stored, or new words.

import { send } from "./api.js";
import { context, quotation } from "./cards.js";
import { dialog } from "./dialogs.js";
import { field, h, searchBox } from "./dom.js";
import { clip, date } from "./format.js";
import { EVERYTHING_KNOWN } from "./place.js";
import { Region } from "./region.js";
import { write } from "./writes.js";

const OFFERED = 5;
const RELATED = 0.4;

export function chooseSuccessor(old) {
  const region = new Region();
  const chosen = () => region.element.querySelector(":checked");
  const oninput = () => chosen() && (chosen().checked = false);
  const written = h("textarea", { class: "said", dir: "auto", rows: 2, autofocus: true, oninput });
  const query = searchBox("Or find it among your memories", find);

  const choice = (memory) => h("label", { class: "choice" },
    h("input", { type: "radio", name: "successor", value: memory.id }),
    h("span", null,
      context(memory),
      h("span", { class: "said", dir: "auto" }, clip(memory.content, 200)),
      h("span", { class: "meta" }, date(memory.occurred_at))));

  function find() {
    const words = query.value.trim() || clip(old.content, 1000);
    const among = { project: old.project, known_at: EVERYTHING_KNOWN };
    const request = { ...among, query: words, top_k: OFFERED + 1, min_score: RELATED };
    region.load((signal) => send("POST", "/recall", request, signal), ({ memories }) => {
      // A project supersedes nothing outside it.
      const able = memories.filter(({ id, project }) => id !== old.id && (old.project || !project));
      return able.length ? able.slice(0, OFFERED).map(choice) : h("p", { class: "meta" }, "No other memory fits.");
    });
  }

  const submit = (tell) => {
    const outcome = { done: "Replaced. It stays in the past.", refused: (text) => tell(text) };
    if (chosen()) return write(["POST", `/memories/${old.id}/replace`, { by: chosen().value, confirm: true }], outcome);
    if (!written.value.trim()) return tell("Write what is true now, or choose a memory.");
    const { project, namespace } = old;
    const fresh = { content: written.value, project, namespace, metadata: { agent: "inspector" } };
    return write(["POST", "/ingest", { ...fresh, supersedes: old.id, confirm: true }], outcome);
  };
  find();
  const body = [quotation(old), field("What is true now", written), query, region.element];
  return dialog({ title: "What replaced it?", body, action: "Replace", submit, wide: true });
}
