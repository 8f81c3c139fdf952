// Draws slots on one time axis. The axis is also a slider for the date.

import { opener } from "./cards.js";
import { fill, h, words } from "./dom.js";
import { DAY, clip, date, dayOf, endOf, period, spaced } from "./format.js";
import { go, place } from "./place.js";
import { arrange, share, ticks } from "./scale.js";

const SETTLE = 120;

export const chosenTime = () => (place.day ? endOf(place.day) : Date.now());

export class Chart {
  #range;
  #periods = [];
  #settling;
  #ticks = h("div", { class: "ticks", "aria-hidden": "true" });
  #flag = h("span", { class: "flag", "aria-hidden": "true" });
  #slider = h("input", { type: "range", "aria-label": "Date on the timeline", oninput: () => this.#slide() });
  #ruler = h("div", { class: "ruler" }, this.#ticks, this.#flag, this.#slider);

  /** The axis stays outside `body`, which is redrawn, so that a drag outlives the replies that it causes. */
  constructor(body) {
    this.axis = h("div", { class: "axis", hidden: true }, this.#ruler);
    this.element = h("div", { class: "chart" }, this.axis, body);
    // A frame later, since laying out can add a scroll bar and so resize what is being observed.
    new ResizeObserver(() => requestAnimationFrame(() => this.layOut())).observe(this.#ruler);
  }

  /** Call `layOut` once these are on the page, where their names can be measured. */
  rows(timelines, range) {
    this.#range = range;
    this.#periods = [];
    // Rows are short until they are laid out, and a page that shrinks loses its scroll position.
    this.element.style.minHeight = `${this.element.offsetHeight}px`;
    Object.assign(this.#slider, { min: Math.floor(range.from / DAY), max: Math.floor(range.to / DAY) });
    if (!this.#settling) {
      this.#slider.value = Date.parse(dayOf(chosenTime())) / DAY;
      this.#point(chosenTime(), place.day ? date(chosenTime()) : "Now");
    }
    this.element.style.setProperty("--today", share(range, Date.now()));
    return h("ul", { class: "slots" }, timelines.map((timeline) => this.#row(timeline)));
  }

  layOut() {
    const width = this.#ruler.clientWidth;
    if (!width) return;
    const x = (time) => share(this.#range, time) * width;
    fill(this.#ticks, ticks(this.#range, width / 64).map(({ time, label }) =>
      h("span", { "--at": share(this.#range, time) }, label)));
    // Everything is measured before anything moves, or each row would cost a reflow.
    const measured = this.#periods.map(({ drawn }) => drawn.map(({ from, to, holds, name }) => (
      { left: x(from), right: x(to), holds, label: name.offsetWidth })));
    this.#periods.forEach(({ track, drawn }, row) => {
      const placed = arrange(measured[row], width);
      track.style.setProperty("--lanes", Math.max(0, ...placed.map(({ lane }) => lane)) + 1);
      placed.forEach(({ left, size, shift, lane, named }, at) => {
        const { element } = drawn[at];
        const variables = { "--left": `${left}px`, "--size": `${size}px`, "--shift": `${shift}px`, "--lane": lane };
        for (const [name, value] of Object.entries(variables)) element.style.setProperty(name, value);
        element.classList.toggle("unnamed", !named);
      });
    });
    this.element.style.minHeight = "";
  }

  #row({ project, subject, namespace, key, periods, facts }) {
    const all = facts.map(drawPeriod);
    const drawn = all.filter(({ from, to }) => from <= this.#range.to && to >= this.#range.from);
    const track = h("div", { class: "track" }, drawn.map(({ element }) => element));
    this.#periods.push({ track, drawn });
    const labels = [...new Set([project, subject !== "user" && subject, namespace])].filter(Boolean);
    return h("li", { class: "slot-row" },
      h("div", { class: "slot-name" },
        h("h2", null, words(spaced(clip(key, 80)))),
        h("span", { class: "meta dotted" },
          labels.map((label) => h("span", null, words(clip(label, 40)))),
          drawn.length < periods && h("span", null, `${drawn.length} of ${periods} shown`))),
      track);
  }

  #point(time, label) {
    this.element.style.setProperty("--needle", share(this.#range, time));
    this.#flag.textContent = label;
    this.#slider.setAttribute("aria-valuetext", label);
  }

  /** The needle follows at once. The daemon is asked when it rests. */
  #slide() {
    const day = new Date(this.#slider.valueAsNumber * DAY).toISOString().slice(0, 10);
    this.#point(endOf(day), date(endOf(day)));
    clearTimeout(this.#settling);
    this.#settling = setTimeout(() => {
      this.#settling = null;
      go({ day }, { replace: true });
    }, SETTLE);
  }
}

function drawPeriod(fact) {
  const value = clip(fact.value, 120);
  const name = h("span", { class: "name", dir: "auto" }, value);
  const element = h("a", {
    ...opener(fact.citation.memory_id, fact.id),
    class: `period ${fact.status}${fact.valid_to ? "" : " open"}`,
    title: `${value}\n${period(fact)}`,
    "aria-label": `${value}, ${period(fact)}, ${fact.status}`,
  }, name);
  const to = fact.valid_to ? Date.parse(fact.valid_to) : Infinity;
  return { element, name, from: Date.parse(fact.valid_from), to, holds: fact.status === "current" };
}
