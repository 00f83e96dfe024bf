// Activity: what Loom did, newest first, without its own bookkeeping.
import { addressOf } from "../address.js";
import { blank, el, fill, find, loader, tile } from "../dom.js";
import { fileName, nameOf, noteLink } from "../notes/links.js";
import { addressOfCard } from "../queue/choice.js";
import { literal } from "../text.js";
import { byDay, clock } from "../time.js";
import { Feed } from "./feed.js";

function lookOf({ type, queue, change }) {
  if (/failed|rolled_back/.test(type)) return ["alert", "bad"];
  if (type === "item.done") return ["check", "good"];
  if (queue === "proposals") return ["queue", "accent"];
  if (change) return ["change", "blue"];
  return isOfConversation({ type, queue }) ? ["chat", "accent"] : ["clock", "plain"];
}

const isOfConversation = ({ type, queue }) => type.startsWith("question.") || queue === "builder" || queue === "questions";

function addressFor(event) {
  const { type, queue, item, status, change } = event;
  if (queue === "proposals" && status && status !== "trashed") return addressOfCard(item, status);
  if (change && type !== "change.rolled_back") return addressOf("changes", change);
  return isOfConversation(event) && addressOf("ask");
}

function line(event) {
  const address = addressFor(event), notes = event.notes.map((path) => noteLink({ path }, literal(nameOf(fileName(path)))));
  const text = literal(event.text);
  return el("li.entry.event", { "data-id": event.id },
    tile(...lookOf(event)),
    el("div", address ? el("a.title", { href: address }, text) : el("p", text), notes.length > 0 && el("p.meta", notes)),
    clock(event.ts));
}

const draw = (events) =>
  fill(find("#events"), events.length ? [byDay(events, line), feed.end] : blank("pulse", "All quiet", "Whatever Loom does next appears here."));

const feed = new Feed(find("#activity-view"), {
  route: "activity",
  query: { routine: 0 },
  field: "events",
  command: "loom replay",
  redraw: loader(find("#events"), () => feed.load(), draw),
});

export const activity = {
  show: () => feed.refresh(),
  refresh: () => feed.refresh(),

  showLive(isLive) {
    const text = isLive ? "Live" : "Reconnecting";
    if (find("#live").textContent !== text) fill(find("#live"), text).dataset.tone = isLive ? "good" : "warn";
  },
};
