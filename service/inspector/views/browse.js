// Every memory, a page at a time, to look through or to change in bulk.

import { get } from "../api.js";
import { card, successorOf } from "../cards.js";
import { empty, h, heading, labelled, searchBox, select } from "../dom.js";
import { TIERS, capital, count } from "../format.js";
import { linkTo, place, viewpoint } from "../place.js";
import { Pager, Region } from "../region.js";
import { Selection } from "../selection.js";
import { offerNamespaces } from "../viewpoint.js";

const PAGE = 25;
const STATUSES = ["current", "superseded", "ended", "future", "pending", "archived"];

const region = new Region();
const pager = new Pager(load);
const selection = new Selection();
const words = searchBox("Filter by words", load);
const namespace = offerNamespaces(select([], load));
const tier = select([["", "All"], ...Object.entries(TIERS)], load);
const status = select([["", "Any"], ...STATUSES.map((name) => [name, capital(name)])], load);
const pinned = h("input", { type: "checkbox", role: "switch", onchange: load });
const oneImport = h("p", { class: "notice" }, "These are of one import. ", h("a", linkTo({ import: "" }), "Show all"));

/** Restatements go under the newest of them. */
function grouped({ memories, links }) {
  const selectable = (memory, more) =>
    card(memory, { before: selection.checkbox(memory), after: [successorOf(memory, links[memory.id]), more] });
  const groups = Map.groupBy(memories, ({ id }) => links[id].first_said);
  return [...groups.values()].map(([newest, ...others]) => {
    const rest = others.length > 0 && h("details", { class: "restated" },
      h("summary", { "data-key": `group/${newest.id}` },
        h("span", { class: "more" }, count(others.length, "other wording"))),
      h("ul", { class: "cards" }, others.map((other) => selectable(other))));
    return selectable({ ...newest, times_said: links[newest.id].times_said }, rest);
  });
}

function load() {
  const point = viewpoint();
  // Given a date and no status, the daemon lists what held then.
  status.options[0].text = point.as_of ? "Held then" : "Any";
  const filters = {
    ...point,
    query: words.value.trim(),
    project_only: place.own,
    import_id: place.import,
    namespace: namespace.value,
    tier: tier.value,
    status: status.value,
    pinned: pinned.checked,
  };
  const query = { ...pager.paged(filters), include_untrusted: true, links: true, limit: PAGE };
  const nothing = Object.values(filters).some(Boolean)
    ? empty("No memory matches", "Try another project, filter or date.")
    : empty("Nothing remembered yet", "Tell your agent something worth keeping, and it will appear here.");
  oneImport.hidden = !place.import;
  return region.load((signal) => get("/memories", query, signal), (page) => {
    selection.begin({ ...filters, include_untrusted: true });
    const cards = grouped(page);
    selection.show();
    return [
      cards.length ? h("ul", { class: "cards", "aria-label": "Memories" }, cards) : nothing,
      pager.controls(page.next_cursor),
    ];
  });
}

export const browse = {
  title: "Browse",
  uses: ["project", "own", "date"],
  load,
  element: h("div", { class: "view" },
    heading("Browse", "Everything that was saved, newest first."),
    h("div", { class: "filters" },
      words,
      labelled("Namespace", namespace),
      labelled("Tier", tier),
      labelled("Status", status),
      h("label", { class: "switch" }, pinned, "Pinned only")),
    oneImport,
    selection.chooser,
    region.element,
    selection.tools),
};
