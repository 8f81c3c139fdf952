// The part of the editor that lists a memory's facts.

import { button, dayInput, field, h, textInput } from "./dom.js";
import { startOf } from "./format.js";

const HINT = "With facts given here, the memory holds while one of them does.";

function factRow(fact, remove) {
  // A superseded value's end is its successor's start, which is not this memory's to state.
  const end = fact.status === "superseded" ? null : fact.valid_to;
  const inputs = {
    subject: textInput(fact.subject ?? "user", { required: true }),
    key: textInput(fact.key, { required: true }),
    value: textInput(fact.value, { required: true }),
    valid_from: dayInput(fact.valid_from),
    valid_to: dayInput(end),
  };
  const labels = { subject: "About", key: "What", value: "Value", valid_from: "From", valid_to: "Until" };
  const first = Object.fromEntries(Object.entries(inputs).map(([name, input]) => [name, input.value]));
  // What was left alone keeps its time of day, and its line breaks.
  const read = (name, was, parse = String) => (inputs[name].value === first[name] ? was : parse(inputs[name].value));
  const stated = (content) => ({
    namespace: fact.namespace,
    many: fact.many,
    subject: inputs.subject.value,
    key: inputs.key.value,
    value: read("value", fact.value),
    valid_from: read("valid_from", fact.valid_from, startOf),
    valid_to: read("valid_to", end, startOf),
    quote: fact.citation && content.includes(fact.citation.quote) ? fact.citation.quote : null,
  });
  const element = h("li", null,
    Object.entries(inputs).map(([name, input]) => field(labels[name], input)),
    button("Remove", remove, { class: "quiet", "aria-label": "Remove the fact" }));
  return { element, stated, inputs };
}

/** Like an input, it has a `value` that changes when it is edited. */
export function factsControl(facts) {
  const rows = new Set();
  const list = h("ul", { class: "fact-fields" });
  const addRow = (fact) => {
    const row = factRow(fact, () => {
      rows.delete(row);
      row.element.remove();
      adder.focus();
    });
    rows.add(row);
    list.append(row.element);
    return row;
  };
  const adder = button("Add a fact", () => addRow({}).inputs.key.focus());
  facts.forEach(addRow);
  return {
    element: h("fieldset", { class: "wide" },
      h("legend", { class: "label" }, "Facts"),
      list,
      h("div", { class: "adder" }, adder, h("span", { class: "meta" }, HINT))),
    stated: (content) => [...rows].map((row) => row.stated(content)),
    get value() {
      return JSON.stringify([...list.querySelectorAll("input")].map((input) => input.value));
    },
  };
}
