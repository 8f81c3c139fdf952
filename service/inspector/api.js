// Calls the daemon, asking for the token when it wants one.

import { askForToken } from "./dialogs.js";

const TOKEN = "hmr-token";

export class Refusal extends Error {
  constructor({ detail, code }) {
    super(detail);
    this.code = code;
  }
}

export function get(path, query = {}, signal = null) {
  const fields = new URLSearchParams(Object.entries(query).filter(([, value]) => value));
  return send("GET", `${path}?${fields}`, undefined, signal);
}

export async function send(method, path, body, signal = null) {
  for (;;) {
    const token = sessionStorage.getItem(TOKEN);
    const headers = token ? { "X-HMR-Token": asBytes(token) } : {};
    const { status, reply } = await exchange(path, { method, headers, signal, body: JSON.stringify(body) });
    if (status === 200) return reply;
    if (status !== 401) throw new Refusal(reply);
    // Another request may have been given a new token while this one was out.
    if (sessionStorage.getItem(TOKEN) !== token) continue;
    if (!(await renewToken(token !== null))) {
      throw new Refusal({ code: reply.code, detail: "This daemon needs its token. Try again to enter it." });
    }
  }
}

async function exchange(path, options) {
  try {
    const response = await fetch(path, options);
    return { status: response.status, reply: await response.json() };
  } catch (error) {
    if (error.name === "AbortError") throw error;
    dispatchEvent(new Event("unreachable"));
    throw new Refusal({ code: "unreachable", detail: "The daemon isn’t answering. Start it with “hmr serve”." });
  }
}

let asking = null;

/** Requests that are refused together share one dialog. Resolves to whether a token was given. */
function renewToken(wasWrong) {
  asking ??= askForToken(wasWrong).then((token) => {
    asking = null;
    if (token) sessionStorage.setItem(TOKEN, token);
    return Boolean(token);
  });
  return asking;
}

/** A header holds bytes, and the daemon compares them with the token's UTF-8. */
const asBytes = (text) => String.fromCharCode(...new TextEncoder().encode(text));
