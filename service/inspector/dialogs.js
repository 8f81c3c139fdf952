// Modal dialogs and the passing message. The browser traps focus in a dialog, and returns it afterwards.

import { button, byId, h } from "./dom.js";

let opened = 0;

/** Resolves to whether it was submitted. `submit` may keep the dialog open by resolving to false. */
export function dialog({ title, body, action, danger = false, submit = () => true, oncancel, wide = false }) {
  const id = `dialog-${++opened}`;
  const accept = h("button", { class: danger ? "primary danger" : "primary" }, action);
  let busy = false;
  const onsubmit = async (event) => {
    event.preventDefault();
    if (busy) return;
    busy = true;
    const done = await submit();
    busy = false;
    if (done) element.close("submitted");
  };
  const cancel = button("Cancel", () => element.close(), { autofocus: danger });
  const buttons = h("div", { class: "actions end" }, cancel, accept);
  const form = h("form", { onsubmit }, h("h2", { id }, title), body, buttons);
  const element = h("dialog", { "aria-labelledby": id, class: wide && "wide", oncancel }, form);
  document.body.append(element);
  element.showModal();
  return new Promise((resolve) => {
    element.addEventListener("close", () => {
      element.remove();
      resolve(element.returnValue === "submitted");
    });
  });
}

export async function askForToken(wasWrong) {
  const input = h("input", { type: "password", required: true, autocomplete: "off", autofocus: true });
  const body = [
    h("p", null, "Enter the value of ", h("code", null, "HMR_TOKEN"), ". It is kept until this tab closes."),
    h("label", { class: "field" }, "Token", input),
    wasWrong && h("p", { class: "notice bad", role: "alert" }, "That token was refused."),
  ];
  return (await dialog({ title: "This memory is locked", body, action: "Unlock" })) ? input.value.trim() : null;
}

let fading;

export function toast(text, { lasting = false } = {}) {
  byId("toast").textContent = text;
  clearTimeout(fading);
  fading = setTimeout(() => byId("toast").replaceChildren(), lasting ? 15_000 : 4000);
}
