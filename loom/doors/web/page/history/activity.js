// Activity: the event log, newest first.
import { get } from "../api.js";
import { blank, chip, el, fill, find, loader } from "../dom.js";
import { byDay, clock } from "../time.js";

const TONES = [[/fail|error|down/, "bad"], [/done|applied|sent|performed/, "good"], [/^(card|loop|signal|item)/, "accent"], [/^change/, "blue"]];

const line = ({ ts, type, text, actor }) =>
  el("li.event", clock(ts, "medium"), chip(actor, TONES.find(([kind]) => kind.test(type))?.[1]), el("p", { title: type }, text));

export const activity = {
  show: () => activity.refresh(),
  refresh: loader(find("#events"), () => get("activity?limit=200"), ({ events }) =>
    fill(find("#events"), events.length ? byDay(events, line) : blank("pulse", "All quiet", "Whatever Loom does next appears here."))),

  showLive(isLive) {
    const text = isLive ? "Live" : "Reconnecting";
    if (find("#live").textContent !== text) fill(find("#live"), text).dataset.tone = isLive ? "good" : "warn";
  },
};
