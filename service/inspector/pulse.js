// The masthead's signs of life: the daemon's health, and how many questions wait.

import { get } from "./api.js";
import { byId } from "./dom.js";
import { count } from "./format.js";
import { place, watch } from "./place.js";
import { newestOnly } from "./region.js";

const EVERY = 10_000;
const COUNTED = 9;

const runForHealth = newestOnly();
const runForQuestions = newestOnly();

function show(state, text) {
  byId("pulse").dataset.state = state;
  byId("pulse").textContent = text;
}

function checkHealth() {
  const known = ({ status, total_memories }) =>
    show(status, { starting: "Starting", degraded: "Degraded" }[status] ?? count(total_memories, "memory", "memories"));
  runForHealth((signal) => get("/health", {}, signal), known, () => show("down", "Not answering"));
}

function countQuestions() {
  const task = (signal) => get("/questions", { project: place.project, limit: COUNTED + 1 }, signal);
  runForQuestions(task, ({ questions: { length } }) => {
    byId("waiting").textContent = length > COUNTED ? `${COUNTED}+` : length || "";
  });
}

/** `beat` is called with each check. Nothing is asked while the tab is hidden. */
export function startPulse(beat) {
  const tick = () => {
    if (document.hidden) return;
    checkHealth();
    beat();
  };
  setInterval(tick, EVERY);
  document.addEventListener("visibilitychange", tick);
  watch(["store"], checkHealth);
  watch(["store", "project", "view"], countQuestions);
  checkHealth();
  countQuestions();
}
