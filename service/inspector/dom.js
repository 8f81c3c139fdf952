// Builds elements. Strings only ever become text nodes, so a memory can never become markup.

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
  parent.replaceChildren(...present(children));
  if (!focused) return;
  const twin = focused.dataset.key && byKey(focused.dataset.key, parent);
  (twin && !twin.disabled ? twin : parent.closest("[tabindex]"))?.focus({ preventScroll: true });
}

export const button = (label, onclick, attributes) => h("button", { type: "button", onclick, ...attributes }, label);

/** Isolates a caller's words, so that right-to-left text cannot reorder ours around it. */
export const words = (text) => h("bdi", null, text);

export const labelled = (label, control) => h("label", { class: "inline" }, label, control);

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
