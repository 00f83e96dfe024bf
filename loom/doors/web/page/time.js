// Times, in the reader's own zone.
import { el } from "./dom.js";

const DAY = 86_400_000;
// Making a format costs far more than using it, and a list has thousands of times.
const CLOCK = new Intl.DateTimeFormat([], { timeStyle: "short" });
const DAY_IN_FULL = new Intl.DateTimeFormat([], { dateStyle: "full" });
const MOMENT = new Intl.DateTimeFormat([], { dateStyle: "medium", timeStyle: "medium" });
const isValid = (date) => !Number.isNaN(date.getTime());
const daysAgo = (date) => Math.round((new Date().setHours(0, 0, 0, 0) - new Date(date).setHours(0, 0, 0, 0)) / DAY);
const stamp = (date, text) => isValid(date) && el("time", { datetime: date.toISOString(), title: MOMENT.format(date) }, text);

export function clock(iso) {
  const date = new Date(iso);
  return isValid(date) && stamp(date, CLOCK.format(date));
}

export function when(iso) {
  const date = new Date(iso);
  if (daysAgo(date) === 0) return clock(iso);
  const year = date.getFullYear() === new Date().getFullYear() ? undefined : "numeric";
  return stamp(date, date.toLocaleDateString([], { year, month: "short", day: "numeric" }));
}

/** A date with no time, or anything else that is no moment, stays as it was written. */
export function inFull(value) {
  const date = new Date(value);
  return /^\d{4}-\d\d-\d\dT/.test(value) && isValid(date) ? date.toLocaleString([], { dateStyle: "full", timeStyle: "short" }) : value;
}

/** Entries with a `ts`, newest first, under a heading for each day. */
export function byDay(entries, draw) {
  return [...Map.groupBy(entries, (entry) => dayOf(new Date(entry.ts)))].map(([day, ofDay]) => [
    el("h2.label.day", day),
    el("ol", ofDay.map(draw)),
  ]);
}

function dayOf(date) {
  return isValid(date) ? (["Today", "Yesterday"][daysAgo(date)] ?? DAY_IN_FULL.format(date)) : "Undated";
}
