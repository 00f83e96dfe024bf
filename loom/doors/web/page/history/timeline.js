// Timeline: signals, what became of each, and the notices that Loom raised.
import { addressOf } from "../address.js";
import { get } from "../api.js";
import { stateChip } from "../queue/decision-parts.js";
import { blank, chip, el, fill, find, loader, tile } from "../dom.js";
import { senderOf, signalTile, subjectOf } from "../queue/signal.js";
import { words } from "../text.js";
import { byDay, clock } from "../time.js";

const OUTCOMES = { card: ["Made a card", "accent"], waiting: ["Waiting", "warn"], settled: ["Settled", "good"] };

function signalEntry(signal, card) {
  const title = subjectOf(signal), [outcome, tone] = OUTCOMES[signal.outcome] ?? [words(signal.outcome)];
  const state = (card && stateChip(card)) || chip(outcome, tone);
  return el("li.entry",
    signalTile(signal),
    el("div",
      signal.card ? el("a.title", { href: addressOf("queue", signal.card) }, title) : el("strong", title),
      el("p.meta", state, el("span", [senderOf(signal), signal.reason].filter(Boolean).join(" · ")))),
    clock(signal.ts));
}

const noticeEntry = ({ title, body, ts }) =>
  el("li.entry", tile("bell", "plain"), el("div", el("strong", title), el("p.soft", body)), clock(ts));

function draw([{ signals }, { notifications }, { decisions }]) {
  const cards = new Map(decisions.map((decision) => [decision.id, decision]));
  const entries = [...notifications, ...signals.map((signal) => ({ ...signal, ts: signal.received }))];
  entries.sort((one, other) => new Date(other.ts) - new Date(one.ts));
  fill(find("#days"), entries.length
    ? byDay(entries, (entry) => (entry.source ? signalEntry(entry, cards.get(entry.card)) : noticeEntry(entry)))
    : blank("clock", "Nothing has come in", "Connect an account with `loom connect`, or try a message with `loom loop inject`."));
}

const load = () => Promise.all(["signals?limit=200", "notifications", "decisions?status=all"].map(get));

export const timeline = { show: () => timeline.refresh(), refresh: loader(find("#days"), load, draw) };
