// Dates, numbers and names in words.

export const DAY = 86_400_000;

const dates = new Intl.DateTimeFormat(undefined, { day: "numeric", month: "short", year: "numeric" });
const moments = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
const times = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });

export const date = (time) => dates.format(new Date(time));
export const moment = (time) => moments.format(new Date(time));
export const timeOfDay = (time) => times.format(new Date(time));
export const number = (value) => value.toLocaleString();
export const count = (value, one, many = `${one}s`) => `${number(value)} ${value === 1 ? one : many}`;
export const spaced = (name) => name.replaceAll("_", " ");
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

export const TIERS = { core: "Core", long_term: "Long-term", short_term: "Short-term" };

/** The local day of a time, as a date field spells it. */
export function dayOf(time) {
  const local = new Date(time);
  const parts = [local.getFullYear(), local.getMonth() + 1, local.getDate()];
  return parts.map((part, at) => String(part).padStart(at ? 2 : 4, "0")).join("-");
}

// The daemon would read a bare day in its own time zone. Dates are shown in the browser's, so it is sent moments.
export const startOf = (day) => (day ? new Date(`${day}T00:00`).toISOString() : null);
export const endOf = (day) => new Date(`${day}T23:59:59.999`).getTime();

export function period({ valid_from, valid_to }) {
  return valid_to ? `${date(valid_from)} – ${date(valid_to)}` : `from ${date(valid_from)}`;
}

export function bytes(size) {
  const step = Math.min(Math.floor(Math.log10(size || 1) / 3), 4);
  return `${(size / 1000 ** step).toFixed(step ? 1 : 0)} ${["B", "kB", "MB", "GB", "TB"][step]}`;
}

/** At most `limit` UTF-16 units, never ending inside a character. */
export function clip(text, limit) {
  return text.length <= limit ? text : `${text.slice(0, limit).replace(/[\ud800-\udbff]$/, "")}…`;
}
