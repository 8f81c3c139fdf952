// How the daemon is doing.

import { get } from "../api.js";
import { button, h, heading, notices, pairs } from "../dom.js";
import { bytes, capital, number, spaced } from "../format.js";
import { Region } from "../region.js";
import { reindex } from "../writes.js";

const SET_ASIDE = 5;

const region = new Region();

const named = (name) => (name === "states" ? "Tasks" : capital(spaced(name)));

const counted = (counts) => Object.entries(counts).map(([name, value]) => [named(name), number(value)]);

const panel = (title, ...body) => h("section", { class: "panel" }, h("h2", { class: "label" }, title), body);

const model = (status) => status && `${capital(status.state)}. ${status.detail}`;

function verdict({ status, synced }) {
  if (status === "degraded") return "Degraded";
  if (status === "starting") return "Starting: recall uses keywords until the embedder has loaded";
  return synced ? "All is well" : "Working, with some catching up to do";
}

function render(report) {
  const { fingerprint, encryption, reindex: progress } = report;
  const figures = [...counted(report.counts), ["On disk", bytes(report.disk_bytes)]];
  const left = counted(report.background).filter(([, value]) => value !== number(0));
  const bar = progress && h("progress", { value: progress.done, max: progress.total, "aria-label": "Rebuilt" });
  return [
    h("p", { class: "pulse verdict", "data-state": report.status }, verdict(report)),
    notices([report.warning, report.advice].filter(Boolean)),
    h("dl", { class: "figures" }, figures.map(([name, value]) =>
      h("div", null, h("dt", null, name), h("dd", null, value)))),
    h("div", { class: "panels" },
      panel("Search index",
        pairs([
          ["Embedder", `${report.embedding_model} (${report.embedding_provider})`],
          ["Made with", fingerprint && `${fingerprint.model}, ${fingerprint.dimension} dimensions`],
          ...counted(report.index),
          ["Rebuilding", bar],
        ]),
        !progress && button("Rebuild the index", reindex, { "data-key": "reindex" })),
      panel("Models", pairs([["Judge", model(report.judge)], ["Reader", model(report.reader)]])),
      panel("Background work",
        left.length ? pairs(left) : h("p", null, "None is left."),
        notices(report.set_aside.slice(0, SET_ASIDE).map(({ job, problem }) => `Set aside (${job}): ${problem}`))),
      panel("Daemon",
        pairs([
          ["Version", report.version],
          ["Process", String(report.pid)],
          ["Store", h("code", null, report.storage_path)],
          ["Encryption", encryption.enabled ? ["On. Key: ", h("code", null, encryption.key)] : "Off"],
        ]))),
  ];
}

function load() {
  return region.load((signal) => get("/status", {}, signal), render);
}

export const health = {
  title: "Health",
  uses: [],
  load,
  // After a refusal it waits to be asked, or a dismissed token dialog would keep coming back.
  beat: () => region.showing && load(),
  element: h("div", { class: "view" },
    heading("Health", "The store, its index and the work that is left."),
    region.element),
};
