// Every memory, a page at a time.

import { get } from "../api.js";
import { cardList } from "../cards.js";
import { empty, h, heading, labelled, select } from "../dom.js";
import { TIERS, capital } from "../format.js";
import { viewpoint } from "../place.js";
import { Pager, Region } from "../region.js";
import { offerNamespaces } from "../viewpoint.js";

const PAGE = 25;
const STATUSES = ["current", "superseded", "ended", "future", "pending", "archived"];

const region = new Region();
const pager = new Pager(load);
const namespace = offerNamespaces(select([], load));
const tier = select([["", "All"], ...Object.entries(TIERS)], load);
const status = select([["", "Any"], ...STATUSES.map((name) => [name, capital(name)])], load);
const pinned = h("input", { type: "checkbox", role: "switch", onchange: load });

function load() {
  const point = viewpoint();
  // Given a date and no status, the daemon lists what held then.
  status.options[0].text = point.as_of ? "Held then" : "Any";
  const filters = {
    ...point,
    namespace: namespace.value,
    tier: tier.value,
    status: status.value,
    pinned: pinned.checked,
  };
  const query = { ...pager.paged(filters), include_untrusted: true, limit: PAGE };
  const nothing = Object.values(filters).some(Boolean)
    ? empty("No memory matches", "Try another project, filter or date.")
    : empty("Nothing remembered yet", "Tell your agent something worth keeping, and it will appear here.");
  return region.load((signal) => get("/memories", query, signal), ({ memories, next_cursor }) => [
    memories.length ? cardList("Memories", memories) : nothing,
    pager.controls(next_cursor),
  ]);
}

export const browse = {
  title: "Browse",
  uses: ["project", "date"],
  load,
  element: h("div", { class: "view" },
    heading("Browse", "Everything that was saved, newest first."),
    h("div", { class: "filters" },
      labelled("Namespace", namespace),
      labelled("Tier", tier),
      labelled("Status", status),
      h("label", { class: "switch" }, pinned, "Pinned only")),
    region.element),
};
