// Sends a change, says how it went, offers to undo it, and has everything on show read again.

import { Refusal, send } from "./api.js";
import { dialog, toast } from "./dialogs.js";
import { action } from "./dom.js";
import { storeChanged } from "./place.js";

const underWay = new Set();
// The latest changes, each as the request that takes it back. One that cannot be undone empties it.
let undoable = [];

const lasting = (text) => toast(text, { lasting: true });

export const canUndo = () => undoable.length > 0;

/** Resolves to the reply, or to null if it was refused. A second try while one is under way does nothing. */
export async function attempt([method, path, body], refused = lasting) {
  if (underWay.has(path)) return null;
  underWay.add(path);
  try {
    return await send(method, path, body);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    await refused(error.message, error.code);
    return null;
  } finally {
    underWay.delete(path);
  }
}

/**
 * `request` and `undo` are [method, path, body]. A reply with an `undo_id` needs no `undo`.
 * `done` is what to say, or a function of the reply. `after` and `undone` run before the page is read again.
 */
export async function write(request, { done, after, undo, undone, refused }) {
  const reply = await attempt(request, refused);
  if (!reply) return null;
  const back = reply.undo_id ? ["POST", "/undo", { undo_id: reply.undo_id }] : undo;
  undoable = back ? [...undoable, { back, undone }] : [];
  const asks = reply.questions_to_consider?.length > 0;
  const remarks = [...(reply.warnings ?? []), ...(asks ? ["A question about it is waiting under Review."] : [])];
  const said = [typeof done === "function" ? done(reply) : done, ...remarks].join(" ");
  toast(said, { lasting: remarks.length > 0, control: back && action("Undo", undoLast, { shortcut: "u" }) });
  after?.(reply);
  storeChanged();
  return reply;
}

export async function undoLast() {
  const last = undoable.at(-1);
  if (!last) return toast("There is nothing to undo.");
  const refused = (text, code) => {
    if (code !== "unreachable") undoable = [];
    lasting(text);
  };
  if (!(await attempt(last.back, refused))) return;
  undoable = undoable.filter((each) => each !== last);
  toast("Undone.");
  last.undone?.();
  storeChanged();
}

/** Asks first. `request` is called on submitting, so that it can read the dialog's fields. */
export function confirmWrite(asking, request, outcome) {
  return dialog({ ...asking, submit: (tell) => write(request(), { ...outcome, refused: (text) => tell(text) }) });
}

export function reindex() {
  lasting("Rebuilding the index. Health shows its progress.");
  return write(["POST", "/reindex"], { done: "The index was rebuilt." });
}
