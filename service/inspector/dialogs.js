// Modal dialogs and the passing message. The browser traps focus in a dialog, and returns it afterwards.

import { button, byId, field, fill, h } from "./dom.js";

let opened = 0;

/**
 * Resolves to whether it was submitted. `submit` keeps the dialog open by resolving to something false.
 * It and `oncancel` are given `tell`, which shows a problem inside the dialog.
 */
export function dialog({ title, body, action, danger = false, submit = () => true, oncancel, wide = false }) {
  const id = `dialog-${++opened}`;
  const problem = h("div", { role: "alert" });
  const tell = (text, ...more) => {
    fill(problem, h("p", { class: "notice bad" }, text), more);
    problem.scrollIntoView({ block: "nearest" });
  };
  // A double click that opens a dialog must not also accept it.
  const onclick = (event) => event.detail > 1 && event.preventDefault();
  const accept = h("button", { class: danger ? "primary danger" : "primary", onclick }, action);
  const cancel = button("Cancel", () => element.close(), { autofocus: danger });
  let busy = false;
  // A request cannot be called back once it is sent, so nothing may look as if it could.
  const setBusy = (value) => {
    busy = cancel.hidden = value;
    accept.textContent = busy ? "Working…" : action;
    element.setAttribute("closedby", busy ? "none" : "closerequest");
    if (busy) accept.focus();
  };
  const onsubmit = async (event) => {
    event.preventDefault();
    if (busy) return;
    setBusy(true);
    const done = await submit(tell);
    setBusy(false);
    if (done) element.close("submitted");
  };
  const onkeydown = (event) => {
    if (event.key === "Escape" && busy) event.preventDefault();
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
  };
  const buttons = h("div", { class: "actions end" }, cancel, accept);
  const form = h("form", { onsubmit }, h("h2", { id }, title), body, problem, buttons);
  const listeners = { onkeydown, oncancel: (event) => oncancel?.(event, tell) };
  const element = h("dialog", { "aria-labelledby": id, class: wide && "wide", ...listeners }, form);
  document.body.append(element);
  element.showModal();
  return new Promise((resolve) => {
    element.addEventListener("close", () => {
      element.remove();
      if (document.activeElement === document.body) byId("main").focus();
      resolve(element.returnValue === "submitted");
    });
  });
}

export async function askForToken(wasWrong) {
  const input = h("input", { type: "password", required: true, autocomplete: "off", autofocus: true });
  const body = [
    h("p", null, "Enter the value of ", h("code", null, "HMR_TOKEN"), ". It is kept until this tab closes."),
    field("Token", input),
    wasWrong && h("p", { class: "notice bad", role: "alert" }, "That token was refused."),
  ];
  return (await dialog({ title: "This memory is locked", body, action: "Unlock" })) ? input.value.trim() : null;
}

let fading;

export function toast(text, { lasting = false, control = null } = {}) {
  fill(byId("toast"), h("span", null, text), control);
  clearTimeout(fading);
  fading = setTimeout(() => byId("toast").replaceChildren(), lasting || control ? 15_000 : 4000);
}
