// The pane that shows one memory whole: its cited words, facts, source and versions.

import { get } from "./api.js";
import { agentOf, badge, context, linked, marks, ownWords, successorOf, titleOf } from "./cards.js";
import { citedText } from "./cited.js";
import { corrections } from "./corrections.js";
import { button, byId, byKey, fill, h, notices, pairs, words } from "./dom.js";
import { TIERS, capital, clip, date, endOf, moment, period, spaced } from "./format.js";
import { go, linkTo, place, watch } from "./place.js";
import { Region } from "./region.js";
import { versions } from "./versions.js";
import { showTimeline } from "./views/timelines.js";

const SHOWN = 4000;
const ORIGINS = { named: "named by the caller", rules: "read by rules", model: "read by a model" };

const pane = byId("detail");
let region;
let cameFrom;

const writtenAt = (version) => Date.parse(version.edited_at ?? version.recorded_at);

/** What was believed then cites the wording of then, so its offsets fit only that version. */
async function read(signal) {
  const { memory: id, believed, day } = place;
  const [memory, links] = await Promise.all(["", "/links"].map((part) => get(`/memories/${id}${part}`, {}, signal)));
  if (!believed || writtenAt(memory) <= endOf(day)) return { memory, links, shown: memory };
  const then = date(endOf(day));
  const history = await get(`/memories/${id}/history`, {}, signal);
  const shown = history.versions.findLast((version) => writtenAt(version) <= endOf(day));
  if (!shown) return { memory, links, shown: memory, remark: `On ${then} this had not been saved yet.` };
  return { memory, links, shown, remark: `This is the version of ${then}. It has been edited since.` };
}

function text({ content, facts }) {
  // A long document opens at the words that were asked for.
  const start = facts.find(({ id }) => id === place.fact)?.citation.start ?? 0;
  const from = start > SHOWN / 4 ? start - 200 : 0;
  const whole = () => fill(element, citedText(content, facts, { chosen: place.fact }));
  const element = h("div", { class: "text" },
    citedText(content, facts, { chosen: place.fact, from, limit: SHOWN }),
    (from > 0 || content.length > SHOWN) && button("Show the whole text", whole));
  return element;
}

function factRow(fact) {
  const chosen = fact.id === place.fact;
  return h("li", { class: chosen && "chosen" },
    h("a", { ...linkTo({ fact: fact.id }), "data-key": `fact/${fact.id}`, "aria-current": chosen && "true" },
      h("span", { class: "slot" }, words(clip(fact.subject, 60)), " · ", words(spaced(clip(fact.key, 60)))),
      h("strong", null, words(clip(fact.value, 200))),
      h("span", { class: "meta" }, `${capital(period(fact))}, ${ORIGINS[fact.origin]}`)),
    ["pending", "archived"].includes(fact.status)
      ? badge(capital(fact.status), fact.status)
      : button("Timeline", () => showTimeline(fact), { class: "quiet", "aria-label": `Timeline of ${fact.key}` }));
}

function source(memory) {
  const given = (value) => value && words(clip(value, 1000));
  const agent = agentOf(memory);
  const hasMetadata = Object.keys(memory.metadata).length > (agent ? 1 : 0);
  return pairs([
    ["From", given(memory.source)],
    ["Saved by", given(agent)],
    ["Speaker", given(memory.speaker)],
    ["Session", given(memory.session)],
    ["Said", moment(memory.occurred_at)],
    ["Learned", moment(memory.recorded_at)],
    ["Holds", capital(period(memory))],
    ["Project", given(memory.project)],
    ["Namespace", given(memory.namespace)],
    ["Kind", `${TIERS[memory.tier]} ${spaced(memory.type)}`],
    ["Tags", memory.tags.length > 0 && memory.tags.map((tag) => [badge(words(clip(tag, 60))), " "])],
    ["Summary", given(ownWords(memory, "summary"))],
    ["Confidence", memory.confidence?.toString()],
    ["Metadata", hasMetadata && h("pre", null, clip(JSON.stringify(memory.metadata, null, 2), SHOWN))],
    ["Id", h("code", null, memory.id)],
  ]);
}

const section = (title, ...body) => h("section", null, h("h3", null, title), body);

const dated = (other) => linked(date(other.occurred_at), other);

function render({ memory, links, shown, remark }) {
  const title = titleOf(shown);
  // One memory is only ever read as of now, so beside another date its status says so.
  const status = place.day ? `Now ${memory.status}` : capital(memory.status);
  return [
    h("div", { class: "meta" }, badge(status, memory.status), marks(memory)),
    notices(remark ? [remark] : []),
    title && h("p", { class: "title", dir: "auto" }, clip(title, 1000)),
    context(shown),
    text(shown),
    successorOf(memory, links),
    memory.superseded_reason && h("p", { class: "meta" }, words(`Why: ${memory.superseded_reason}`)),
    corrections(memory),
    links.replaced.length > 0 && section("What it replaced", links.replaced.map(dated)),
    links.times_said > 1 && section(`Said ${links.times_said} times`, links.restatements.map(dated)),
    shown.facts.length > 0 && section("Facts it states", h("ul", { class: "facts" }, shown.facts.map(factRow))),
    section("Source", source(shown)),
    section("Versions", versions(memory)),
  ];
}

function open() {
  region = new Region();
  const label = ["Close", h("kbd", { "aria-hidden": "true" }, "Esc")];
  const close = button(label, () => go({ memory: "", fact: "" }), { class: "quiet" });
  fill(pane, h("header", null, h("h2", null, "Memory"), close), region.element);
  pane.scrollTo(0, 0);
  pane.focus();
}

function show(changed) {
  const active = document.activeElement;
  if (byId("main").contains(active) && active.dataset.item) cameFrom = active.dataset.key;
  const hadFocus = pane.contains(active) || active === document.body;
  pane.hidden = !place.memory;
  for (const item of document.querySelectorAll("[data-item]")) {
    if (item.dataset.item === `${place.memory}/${place.fact}`) item.setAttribute("aria-current", "true");
    else item.removeAttribute("aria-current");
  }
  if (place.memory) {
    if (changed.includes("memory")) open();
    region.load(read, render);
  } else if (changed.includes("memory")) {
    pane.replaceChildren();
    if (hadFocus) ((cameFrom && byKey(cameFrom, byId("main"))) || byId("main")).focus();
  }
}

export function startDetail() {
  watch(["memory", "fact", "day", "believed", "store"], show);
  if (place.memory) show(["memory"]);
}
