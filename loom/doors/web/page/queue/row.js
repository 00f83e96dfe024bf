// One decision in the list.
import { chip, el } from "../dom.js";
import { kindOf, stateChip, tileOf } from "./decision-parts.js";
import { senderOf } from "./signal.js";

const DAY = { month: "short", day: "numeric" }, CLOCK = { hour: "numeric", minute: "2-digit" };

export const rowOf = (decision, tab) => [
  tileOf(decision),
  el("span.text",
    el("strong.clamp", decision.title),
    el("small.clip", decision.signal ? senderOf(decision.signal) : decision.why),
    el("span.meta",
      kindOf(decision),
      decision.status === "pending" && decision.followed_up && chip("Follow-up", "blue"),
      ["pending", "done"].includes(tab) && stateChip(decision),
      decision.when ? timeOf(decision.when) : timeOf(decision.created, "Filed "))),
];

/** A moment is given in the reader's zone. A day, or a time with no zone, is read as if in UTC and so stays as written. */
function timeOf(iso, prefix = "") {
  const hasClock = iso.includes("T"), hasZone = /T.*(Z|[+-]\d\d:\d\d)/.test(iso);
  const date = new Date(hasClock && !hasZone ? `${iso}Z` : iso), timeZone = hasZone ? undefined : "UTC";
  if (Number.isNaN(date.getTime())) return null;
  const isThisYear = (hasZone ? date.getFullYear() : date.getUTCFullYear()) === new Date().getFullYear();
  const parts = { ...DAY, ...(hasClock && CLOCK), year: isThisYear ? undefined : "numeric", timeZone };
  return el("time", { datetime: iso }, prefix + date.toLocaleString([], parts));
}
