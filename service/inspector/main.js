// Puts the page together, and shows the view that the URL names.

import { startDetail } from "./detail.js";
import { byId, fill, h } from "./dom.js";
import { add } from "./editor.js";
import { startKeys } from "./keys.js";
import { linkTo, place, watch } from "./place.js";
import { startPulse } from "./pulse.js";
import { startViewpoint } from "./viewpoint.js";
import { briefing } from "./views/briefing.js";
import { browse } from "./views/browse.js";
import { health } from "./views/health.js";
import { imports } from "./views/imports.js";
import { projects } from "./views/projects.js";
import { recent } from "./views/recent.js";
import { review } from "./views/review.js";
import { search } from "./views/search.js";
import { tasks } from "./views/tasks.js";
import { timelines } from "./views/timelines.js";

// A view has a `title`, an `element`, `load`, and `uses`: the viewpoint controls that bear on it.
// It may have `beat`, which is called with each check of the daemon's health.
const VIEWS = { recent, search, review, browse, timelines, briefing, tasks, projects, imports, health };

const waiting = h("span", { id: "waiting", class: "tally" });

const current = () => (Object.hasOwn(VIEWS, place.view) ? VIEWS[place.view] : recent);

function showView() {
  const view = current();
  const links = Object.entries(VIEWS).map(([name, each]) => {
    const link = linkTo({ view: name, memory: "", fact: "", import: "" });
    const attributes = { ...link, "data-key": name, "aria-current": each === view && "page" };
    return h("a", attributes, each.title, each === review && waiting);
  });
  fill(byId("views"), links);
  fill(byId("main"), view.element);
  byId("main").scrollTo(0, 0);
  byId("viewpoint").hidden = !view.uses.includes("project");
  byId("own").parentElement.hidden = !view.uses.includes("own");
  byId("clocks").hidden = !view.uses.includes("date");
  document.title = `${view.title} · HMR`;
}

watch(["view"], showView);
watch(["view", "project", "own", "import", "day", "believed", "store"], () => current().load());
showView();
current().load();
startViewpoint();
startDetail();
startKeys(Object.keys(VIEWS));
startPulse((storeGrew) => current().beat?.(storeGrew));
byId("add").addEventListener("click", add);
