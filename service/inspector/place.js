// Where the reader is. It lives in the URL's fragment, so reload and Back work.
// Queries stay out of it: the store is encrypted, and the browser's history is not.

import { dayOf, endOf } from "./format.js";

const NAMES = ["view", "project", "own", "import", "day", "believed", "memory", "fact"];
const listeners = [];

function read() {
  const fields = new URLSearchParams(location.hash.slice(1));
  const found = Object.fromEntries(NAMES.map((name) => [name, fields.get(name) ?? ""]));
  if (dayOf(endOf(found.day)) !== found.day) found.day = "";
  if (!found.project) found.own = "";
  if (!found.day) found.believed = "";
  if (!/^\w+$/.test(found.memory)) found.memory = "";
  return found;
}

export const place = read();

export function href(changes) {
  return `#${new URLSearchParams(Object.entries({ ...place, ...changes }).filter(([, value]) => value))}`;
}

export function go(changes, { replace = false } = {}) {
  if (href(changes) === href({})) return;
  history[replace ? "replaceState" : "pushState"](null, "", href(changes));
  follow();
}

/** A real link, whose target is worked out again on a click because the date may have moved since. */
export function linkTo(changes) {
  const onclick = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(changes);
  };
  return { href: href(changes), onclick };
}

/** Calls `listener` with the names that changed, when any of `names` does. "store" changes on a write. */
export const watch = (names, listener) => listeners.push([names, listener]);

export const storeChanged = () => tell(["store"]);

export function viewpoint() {
  const asOf = place.day ? new Date(endOf(place.day)).toISOString() : null;
  return { project: place.project || null, as_of: asOf, known_at: place.believed ? asOf : null };
}

// A recall counts towards promoting a short-term memory unless it names a time, and looking should change nothing.
// Knowing everything, the daemon takes `as_of` to be its own now.
export const EVERYTHING_KNOWN = "9000";

function follow() {
  const next = read();
  const changed = NAMES.filter((name) => next[name] !== place[name]);
  Object.assign(place, next);
  tell(changed);
}

function tell(changed) {
  for (const [names, listener] of listeners) if (names.some((name) => changed.includes(name))) listener(changed);
}

addEventListener("hashchange", follow);
