// A part of the page that is filled from the daemon, with its loading and error states.

import { Refusal } from "./api.js";
import { button, fill, h } from "./dom.js";
import { reindex } from "./writes.js";

const SLICE = 25;

/** Runs tasks so that only the newest counts: an older one is aborted, and its result dropped. */
export function newestOnly() {
  let running;
  return async (task, show, refused = () => {}) => {
    running?.abort();
    const { signal } = (running = new AbortController());
    try {
      const result = await task(signal);
      if (!signal.aborted) show(result);
    } catch (error) {
      if (signal.aborted) return;
      if (!(error instanceof Refusal)) throw error;
      refused(error);
    }
  };
}

export class Region {
  element = h("div", { class: "region" });
  /** Whether a reply is on show, with no newer one awaited. */
  showing = false;
  #run = newestOnly();

  /** What is on show stays, dimmed, until the reply comes, so that moving the date doesn't flicker. */
  load(task, render) {
    this.showing = false;
    this.element.setAttribute("aria-busy", "true");
    if (!this.element.hasChildNodes()) fill(this.element, h("p", { class: "loading" }, "Loading…"));
    const show = (...children) => {
      this.element.removeAttribute("aria-busy");
      fill(this.element, children);
    };
    const retry = () => this.load(task, render);
    const answered = (reply) => {
      show(render(reply));
      this.showing = true;
    };
    return this.#run(task, answered, (error) => show(problem(error, retry)));
  }

  clear() {
    return this.load(async () => null, () => null);
  }
}

const TITLES = {
  index_mismatch: "The index needs rebuilding",
  not_found: "It isn’t there any more",
  unauthorized: "This memory is locked",
  unreachable: "No connection",
};

function problem(error, retry) {
  return h("div", { class: "empty problem", role: "alert" },
    h("h2", null, TITLES[error.code] ?? "That didn’t work"),
    h("p", null, error.message),
    error.code === "index_mismatch"
      ? button("Rebuild the index", reindex, { class: "primary" })
      : button("Try again", retry, { "data-key": "retry" }));
}

/** Steps through a cursor's pages. One page is on show at a time, however large the store. */
export class Pager {
  #cursors = [];
  #query;

  constructor(load, labels = ["Newer", "Older"]) {
    this.load = load;
    this.labels = labels;
  }

  get atStart() {
    return !this.#cursors.length;
  }

  /** For a list that came whole: the page to show, and its controls. */
  slice(all, query = "") {
    const { cursor: from = 0 } = this.paged({ query });
    return [all.slice(from, from + SLICE), this.controls(from + SLICE < all.length && from + SLICE)];
  }

  /** Adds the cursor to a query. A changed query starts from the first page. */
  paged(query) {
    if (this.#query !== JSON.stringify(query)) this.#cursors = [];
    this.#query = JSON.stringify(query);
    return { ...query, cursor: this.#cursors.at(-1) };
  }

  controls(next) {
    const cursors = this.#cursors;
    if (!next && !cursors.length) return null;
    const turn = (to) => async ({ currentTarget }) => {
      const pane = currentTarget.closest("main");
      this.#cursors = to;
      await this.load();
      pane.scrollIntoView();
      pane.scrollTo(0, 0);
      pane.querySelector("[data-item]")?.focus({ preventScroll: true });
    };
    return h("nav", { class: "pager", "aria-label": "Pages" },
      button(this.labels[0], turn(cursors.slice(0, -1)), { disabled: !cursors.length }),
      `Page ${cursors.length + 1}`,
      button(this.labels[1], turn([...cursors, next]), { disabled: !next }));
  }
}
