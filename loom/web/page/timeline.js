// Timeline: signals, what became of each, and the notices that Loom raised.
import { get } from "./api.js";
import { blank, chip, el, fill, find, loader, tile, visit } from "./dom.js";
import { senderOf, signalTile, subjectOf } from "./signal.js";
import { words } from "./text.js";
import { byDay, clock } from "./time.js";

const OUTCOMES = { card: ["Made a card", "accent"], waiting: ["Waiting", "warn"], settled: ["Settled", "good"] };

function signalEntry(signal) {
  const title = signal.title || subjectOf(signal);
  return el("li.entry",
    signalTile(signal),
    el("div",
      signal.card ? el("button.title", { onclick: () => visit("queue", signal.card) }, title) : el("strong", title),
      el("p.meta", chip(...(OUTCOMES[signal.outcome] ?? [words(signal.outcome)])), el("span", [senderOf(signal), signal.reason].filter(Boolean).join(" · ")))),
    clock(signal.ts));
}

const noticeEntry = ({ title, body, ts }) =>
  el("li.entry", tile("bell", "plain"), el("div", el("strong", title), el("p.soft", body)), clock(ts));

function draw([{ signals }, { notifications }]) {
  const entries = [...notifications, ...signals.map((signal) => ({ ...signal, ts: signal.received }))];
  entries.sort((one, other) => new Date(other.ts) - new Date(one.ts));
  fill(find("#days"), entries.length
    ? byDay(entries, (entry) => (entry.source ? signalEntry(entry) : noticeEntry(entry)))
    : blank("clock", "Nothing has come in", "Connect an account with “loom connect”, or try a message with “loom loop inject”."));
}

export const timeline = { refresh: loader(find("#days"), () => Promise.all([get("signals?limit=200"), get("notifications")]), draw) };
