// Timeline: signals, what became of each, and the notices that Loom raised.
import { blank, chip, el, fill, find, loader, tile } from "../dom.js";
import { addressOfCard } from "../queue/choice.js";
import { senderOf, signalTile, subjectOf } from "../queue/signal.js";
import { literal, words } from "../text.js";
import { byDay, clock } from "../time.js";
import { Feed } from "./feed.js";

const TONES = { waiting: "warn", settled: "good", done: "good", failed: "bad" };

function outcomeChip({ outcome, card_now: card }) {
  if (!card) return chip(words(outcome), TONES[outcome]);
  if (card.status !== "pending") return chip(words(card.closed_as ?? card.status), TONES[card.status]);
  return card.prepared ? chip("Ready to approve", "good") : chip("Needs you", "accent");
}

function signalEntry(signal) {
  const title = literal(subjectOf(signal)), card = signal.card_now;
  const address = card && !card.trashed && addressOfCard(signal.card, card.status);
  const about = [senderOf(signal), signal.reason, card?.trashed && "Its card is in the trash"].filter(Boolean).join(" · ");
  return el("li.entry", { "data-id": signal.id },
    signalTile(signal),
    el("div",
      address ? el("a.title", { href: address }, title) : el("strong", title),
      el("p.meta", outcomeChip(signal), el("span", literal(about)))),
    clock(signal.ts));
}

const noticeEntry = ({ id, title, body, ts }) =>
  el("li.entry", { "data-id": id }, tile("bell", "plain"), el("div", el("strong", title), el("p.soft", body)), clock(ts));

function draw(entries) {
  fill(find("#days"), entries.length
    ? [byDay(entries, (entry) => (entry.kind === "signal" ? signalEntry(entry) : noticeEntry(entry))), feed.end]
    : blank("clock", "Nothing to show yet", "Connect an account with `loom connect`, or try a message with `loom loop inject`."));
}

const feed = new Feed(find("#timeline-view"), {
  route: "timeline",
  field: "entries",
  command: "loom loop signals",
  redraw: loader(find("#days"), () => feed.load(), draw),
});

export const timeline = { show: () => feed.refresh(), refresh: () => feed.refresh() };
