// The masthead's signs of life: the daemon's health, and how much waits for review.

import { Refusal, get } from "./api.js";
import { byId } from "./dom.js";
import { count } from "./format.js";
import { place, storeChanged, watch } from "./place.js";
import { newestOnly } from "./region.js";

const EVERY = 10_000;
const WHILE_DOWN = 2000;
// A suspended daemon takes the connection and never answers.
const PATIENCE = 5000;
const COUNTED = 9;

const runForDoubts = newestOnly();
let last = null;
let checking = false;
let next;
let beat;

async function readHealth() {
  const controller = new AbortController();
  const timer = setTimeout(() => controller.abort(), PATIENCE);
  try {
    return await get("/health", {}, controller.signal);
  } catch (error) {
    if (error instanceof Refusal || controller.signal.aborted) return { status: "down" };
    throw error;
  } finally {
    clearTimeout(timer);
  }
}

function show(health) {
  const states = { starting: "Starting", degraded: "Degraded", down: "Not answering" };
  byId("pulse").dataset.state = health.status;
  byId("pulse").textContent = states[health.status] ?? count(health.total_memories, "memory", "memories");
  byId("down").hidden = health.status !== "down";
  last = health;
}

/** Nothing is asked while the tab is hidden. */
async function check() {
  if (checking || document.hidden) return;
  checking = true;
  const health = await readHealth();
  const before = last;
  show(health);
  // The daemon or its embedder is back, so what failed meanwhile is read again.
  if (before && before.status !== health.status && health.status !== "down") storeChanged();
  else if (before && health.status !== "down") beat(before.total_memories !== health.total_memories);
  checking = false;
  clearTimeout(next);
  next = setTimeout(check, ["down", "starting"].includes(health.status) ? WHILE_DOWN : EVERY);
}

function countDoubts() {
  const task = (signal) => get("/review", { project: place.project, limit: COUNTED }, signal);
  runForDoubts(task, ({ doubts, next_cursor }) => {
    byId("waiting").textContent = next_cursor ? `${COUNTED}+` : doubts.length || "";
  });
}

/** `onBeat` is called with each check that is answered, and told whether the number of memories has changed. */
export function startPulse(onBeat) {
  beat = (grew) => {
    if (grew) countDoubts();
    onBeat(grew);
  };
  document.addEventListener("visibilitychange", check);
  // A restart can fall between two checks, and would otherwise leave a view with its error.
  addEventListener("unreachable", () => {
    if (last?.status === "down") return;
    show({ status: "down" });
    clearTimeout(next);
    next = setTimeout(check, WHILE_DOWN);
  });
  watch(["store"], check);
  watch(["store", "project", "view"], countDoubts);
  check();
  countDoubts();
}
