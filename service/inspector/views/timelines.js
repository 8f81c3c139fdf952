// Each slot's values through time.

import { get } from "../api.js";
import { Chart, chosenTime } from "../chart.js";
import { byId, empty, h, heading, labelled, searchBox, select } from "../dom.js";
import { DAY } from "../format.js";
import { go, place, viewpoint } from "../place.js";
import { Pager, Region } from "../region.js";
import { rangeOver } from "../scale.js";
import { offerNamespaces } from "../viewpoint.js";

const PAGE = 25;
const SPANS = [["", "All time"], ["1826", "Five years"], ["365", "A year"], ["91", "A quarter"], ["14", "Two weeks"]];

const region = new Region();
const chart = new Chart(region.element);
const pager = new Pager(load);
const contains = searchBox("Filter by name or value", load);
const namespace = offerNamespaces(select([], load));
const span = select(SPANS, load);
let kept = {};

/** While only the date moves the range stays put, or the axis would slide from under the pointer. */
function rangeFor(found, query) {
  const key = JSON.stringify([query, span.value]);
  const time = chosenTime();
  const times = found.flatMap(({ facts }) => facts).flatMap((fact) => [fact.valid_from, fact.valid_to].filter(Boolean));
  const needed = span.value ? [time] : [time, Date.now(), ...times.map(Date.parse)];
  const holds = (each) => kept.range.from - DAY <= each && each <= kept.range.to + 2 * DAY;
  if (kept.key !== key || !needed.every(holds)) {
    const length = span.value * DAY;
    kept = { key, range: length ? { from: time - length * 0.75, to: time + length * 0.25 } : rangeOver(needed) };
  }
  return kept.range;
}

function nothing(filtered) {
  if (place.believed) return empty("Nothing was known then", "No such fact had been saved by that day.");
  if (filtered) return empty("No fact matches", "Try fewer letters, or another project or namespace.");
  return empty("No facts yet", "When a memory states one, such as “I live in Porto”, its values appear here.");
}

async function load() {
  const filters = { project: place.project, namespace: namespace.value, contains: contains.value.trim() };
  const query = pager.paged(filters);
  const task = (signal) => get("/timelines", { ...viewpoint(), ...query, limit: PAGE }, signal);
  await region.load(task, ({ timelines: found, next_cursor }) => {
    // With `known_at` the axis stays even when nothing was known, as the way back.
    chart.axis.hidden = !found.length && !place.believed;
    const rows = chart.rows(found, rangeFor(found, query));
    return [found.length ? rows : nothing(Object.values(filters).some(Boolean)), pager.controls(next_cursor)];
  });
  chart.layOut();
}

export function showTimeline(fact) {
  contains.value = fact.key;
  namespace.value = "";
  const alreadyHere = place.view === "timelines";
  // In a narrow window the memory covers the view, so it has to close.
  const covered = !byId("main").offsetWidth;
  go({ view: "timelines", ...(covered ? { memory: "", fact: "" } : { fact: fact.id }) });
  if (alreadyHere) load();
}

export const timelines = {
  title: "Timelines",
  uses: ["project", "date"],
  load,
  element: h("div", { class: "view broad" },
    heading("Timelines", "What held, and when. Drag along the dates, or choose a value to see the words it came from."),
    h("div", { class: "filters" }, contains, labelled("Namespace", namespace), labelled("Show", span)),
    chart.element),
};
