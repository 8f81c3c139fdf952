// Sends a change, says how it went, and has everything on show read again.

import { Refusal, send } from "./api.js";
import { toast } from "./dialogs.js";
import { storeChanged } from "./place.js";

const underWay = new Set();

/** Resolves to whether the daemon took it. A second click while one is under way does nothing. */
export async function write(method, path, body, { done, after, refused = (text) => toast(text, { lasting: true }) }) {
  if (underWay.has(path)) return false;
  underWay.add(path);
  try {
    const { warnings, questions_to_consider: questions } = await send(method, path, body);
    const remarks = [...warnings, ...(questions?.length ? ["A question about it is waiting under Questions."] : [])];
    toast([done, ...remarks].join(" "), { lasting: remarks.length > 0 });
    after?.();
    storeChanged();
    return true;
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    refused(error.message);
    return false;
  } finally {
    underWay.delete(path);
  }
}

export function reindex() {
  toast("Rebuilding the index. Health shows its progress.", { lasting: true });
  return write("POST", "/reindex", undefined, { done: "The index was rebuilt." });
}
