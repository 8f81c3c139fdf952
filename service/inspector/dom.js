// Builds elements. Strings only ever become text nodes, so a memory can never become markup.

import { dayOf } from "./format.js";

const TYPING = 200;

/** `onclick` and the like add listeners. `--name` sets a CSS variable, since the policy refuses style attributes. */
export function h(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (value === false || value == null) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...present(children));
  return element;
}

const present = (children) => children.flat(Infinity).filter(Boolean);

export const byId = (id) => document.getElementById(id);

export const byKey = (key, root = document) => root.querySelector(`[data-key="${CSS.escape(key)}"]`);

/** Replaces the children. Focus stays on the element with the same `data-key`, or else in the same pane. */
export function fill(parent, ...children) {
  const focused = parent.contains(document.activeElement) ? document.activeElement : null;
  const row = [...parent.querySelectorAll("[data-row]")].indexOf(focused?.closest("[data-row]"));
  parent.replaceChildren(...present(children));
  if (!focused) return;
  const twin = focused.dataset.key && byKey(focused.dataset.key, parent);
  // When a row has gone, the one that moved up takes the focus, so that the keyboard goes on from there.
  const next = parent.querySelectorAll("[data-row]")[row];
  const heir = next?.matches("[data-item]") ? next : next?.querySelector("[data-item]");
  (twin && !twin.disabled ? twin : (heir ?? parent.closest("[tabindex]")))?.focus({ preventScroll: true });
}

export const button = (label, onclick, attributes) => h("button", { type: "button", onclick, ...attributes }, label);

/** A button that does something. The second click of a double click is ignored: it may land on the next item's. */
export function action(label, run, { shortcut, ...attributes } = {}) {
  const keys = shortcut && { "data-shortcut": shortcut, "aria-keyshortcuts": shortcut, "data-key": `key/${shortcut}` };
  const hint = shortcut && h("kbd", { "aria-hidden": "true" }, shortcut);
  return button([label, hint], (event) => event.detail < 2 && run(), { ...keys, ...attributes });
}

/** Isolates a caller's words, so that right-to-left text cannot reorder ours around it. */
export const words = (text) => h("bdi", null, text);

export const labelled = (label, control) => h("label", { class: "inline" }, label, control);

export const field = (label, control, size = "") => h("label", { class: `field ${size}` }, label, control);

export const textInput = (value, attributes) => h("input", { type: "text", dir: "auto", value, ...attributes });

export const dayInput = (time) => h("input", { type: "date", max: "8999-12-31", value: time && dayOf(time) });

/** Calls `search` when the typing pauses. */
export function searchBox(label, search) {
  let typing;
  const oninput = () => {
    clearTimeout(typing);
    typing = setTimeout(search, TYPING);
  };
  // In a dialog, Enter would submit it.
  const onkeydown = (event) => event.key === "Enter" && event.preventDefault();
  const named = { placeholder: label, "aria-label": label };
  return h("input", { type: "search", autocomplete: "off", ...named, oninput, onkeydown });
}

/** A large box whose words count once they are submitted. `asked` has them. */
export function askForm({ label, placeholder, submit }, onAsk) {
  const ask = (event) => {
    event?.preventDefault();
    form.asked = input.value.trim();
    onAsk();
  };
  const oninput = () => !input.value && ask();
  const input = textInput("", { type: "search", placeholder, "aria-label": label, autocomplete: "off", oninput });
  const controls = [input, h("button", { class: "primary" }, submit)];
  const form = { asked: "", element: h("form", { class: "ask", role: "search", onsubmit: ask }, controls) };
  return form;
}

/** `choices` are [value, label] pairs. The chosen value stays on offer even when they no longer have it. */
export function offer(menu, choices, chosen = menu.value) {
  const all = !chosen || choices.some(([value]) => value === chosen) ? choices : [...choices, [chosen, chosen]];
  menu.replaceChildren(...all.map(([value, label]) => new Option(label, value, false, value === chosen)));
  return menu;
}

export const select = (choices, onchange) => offer(h("select", { onchange }), choices);

/** A description list of the [term, value] rows that have a value. */
export function pairs(rows) {
  const shown = rows.filter(([, value]) => value);
  return h("dl", { class: "pairs" }, shown.map(([term, value]) => [h("dt", null, term), h("dd", null, value)]));
}

export const heading = (title, lead) => h("header", { class: "heading" }, h("h1", null, title), h("p", null, lead));

export const empty = (title, advice) => h("div", { class: "empty" }, h("h2", null, title), h("p", null, advice));

export const notices = (texts) => texts.map((text) => h("p", { class: "notice" }, text));
