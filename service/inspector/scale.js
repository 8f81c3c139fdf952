// The arithmetic of the chart: its range, its ticks, and which lane each period takes.

import { DAY } from "./format.js";

const SHORTEST = 14 * DAY;
const CROWDED = 3;
const GAP = 10;
const THINNEST = 6;

/** A range that holds all the times, with room on the right for the names of values that have just begun. */
export function rangeOver(times) {
  const last = Math.max(...times);
  const length = Math.max(last - Math.min(...times), SHORTEST);
  return { from: last - length * 1.02, to: last + length * 0.12 };
}

export const share = ({ from, to }, time) => Math.min(Math.max((time - from) / (to - from), 0), 1);

const MONTHS = [1, 3, 6, 12, 24, 60, 120, 240, 600, 1200, 6000, 24_000];
const STEPS = [
  ...[1, 2, 7, 14].map((days) => ({ days, length: days * DAY })),
  ...MONTHS.map((months) => ({ months, length: months * 30.4 * DAY })),
];

/** At most about `most` round dates within the range. */
export function ticks({ from, to }, most) {
  const { days, months } = STEPS.find(({ length }) => (to - from) / length <= most) ?? STEPS.at(-1);
  const at = new Date(from);
  at.setHours(0, 0, 0, 0);
  if (months) at.setFullYear(0, Math.floor((at.getFullYear() * 12 + at.getMonth()) / months) * months, 1);
  const found = [];
  while (at <= to) {
    const byYear = months >= 12 || (months && at.getMonth() === 0);
    const parts = byYear ? { year: "numeric" } : { month: "short", day: days && "numeric" };
    if (at >= from) found.push({ time: at.getTime(), label: at.toLocaleDateString(undefined, parts) });
    if (months) at.setMonth(at.getMonth() + months);
    else at.setDate(at.getDate() + days);
  }
  return found;
}

/**
 * Gives each period ({left, right, label, holds}, in pixels and in order) a lane where neither its bar nor its name
 * runs into another. In a crowd, the values that don't hold go without a name rather than make the row taller.
 */
export function arrange(periods, width) {
  const lanes = [];
  return periods.map(({ left: start, right, label, holds }) => {
    const left = Math.min(start, width - THINNEST);
    const size = Math.max(right - left, THINNEST);
    const shift = Math.min(0, width - left - label);
    const barFits = (lane) => lane.bar <= start + 0.5;
    let at = lanes.findIndex((lane) => barFits(lane) && lane.name <= left + shift);
    const named = at >= 0 || holds || lanes.length < CROWDED || !lanes.some(barFits);
    if (at < 0) at = named ? lanes.push({ name: 0 }) - 1 : lanes.findIndex(barFits);
    lanes[at].bar = right;
    if (named) lanes[at].name = left + shift + label + GAP;
    return { left, size, shift, lane: at, named };
  });
}
