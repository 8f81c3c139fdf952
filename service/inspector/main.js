// Puts the page together, and shows the view that the URL names.

import { startDetail } from "./detail.js";
import { byId, fill, h } from "./dom.js";
import { startKeys } from "./keys.js";
import { linkTo, place, watch } from "./place.js";
import { startPulse } from "./pulse.js";
import { startViewpoint } from "./viewpoint.js";
import { browse } from "./views/browse.js";
import { health } from "./views/health.js";
import { questions } from "./views/questions.js";
import { search } from "./views/search.js";
import { states } from "./views/states.js";
import { timelines } from "./views/timelines.js";

// A view has a `title`, an `element`, `load`, and `uses`: the viewpoint controls that bear on it.
const VIEWS = { search, timelines, browse, questions, states, health };

const waiting = h("span", { id: "waiting", class: "tally" });

const current = () => (Object.hasOwn(VIEWS, place.view) ? VIEWS[place.view] : search);

function showView() {
  const view = current();
  const links = Object.entries(VIEWS).map(([name, each]) => {
    const link = linkTo({ view: name, memory: "", fact: "" });
    const attributes = { ...link, "data-key": name, "aria-current": each === view && "page" };
    return h("a", attributes, each.title, each === questions && waiting);
  });
  fill(byId("views"), links);
  fill(byId("main"), view.element);
  byId("main").scrollTo(0, 0);
  byId("viewpoint").hidden = !view.uses.includes("project");
  byId("clocks").hidden = !view.uses.includes("date");
  document.title = `${view.title} · HMR`;
}

watch(["view"], showView);
watch(["view", "project", "day", "believed", "store"], () => current().load());
showView();
current().load();
startViewpoint();
startDetail();
startKeys(Object.keys(VIEWS));
startPulse(() => current().beat?.());
