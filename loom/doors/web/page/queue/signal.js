// A signal: the mail, invitation, pull request or message that a card came from.
import { el, tile } from "../dom.js";
import { asText, fields, longProse } from "../text.js";
import { inFull } from "../time.js";

const LOOKS = {
  email: ["mail", "blue"],
  calendar_event: ["calendar", "warn"],
  github_pr: ["branch", "accent"],
  github_issue: ["branch", "accent"],
  slack_message: ["chat", "good"],
};
const SHOWN = {
  from: "From", user_name: "From", author: "Author", organizer: "Organizer", reply_to: "Reply to", to: "To", cc: "Cc",
  channel_name: "Channel", repo: "Repository", number: "Number", feed: "Feed", location: "Place", url: "Link",
};
const TIMES = { date: "Date", start: "Starts", end: "Ends" };

const first = (signal, ...names) => asText(names.map((name) => signal.payload?.[name]).find(Boolean));
const textOf = (signal) => first(signal, "body", "text", "description", "summary").trim();

export const signalTile = (signal) => tile(...(Object.hasOwn(LOOKS, signal.type) ? LOOKS[signal.type] : ["feed", "plain"]));
export const senderOf = (signal) => first(signal, "from", "user_name", "organizer", "repo", "feed", "user") || signal.source;
export const subjectOf = (signal) => first(signal, "subject", "title") || textOf(signal).slice(0, 120) || "No subject";

export function signalBox(signal) {
  const facts = signal.payload ?? {}, text = textOf(signal);
  return el("div.box",
    fields([
      ...Object.entries(SHOWN).map(([key, label]) => [label, facts[key]]),
      ["Subject", first(signal, "subject", "title")],
      ...Object.entries(TIMES).map(([key, label]) => [label, inFull(facts[key])]),
    ]),
    text && longProse(text),
    el("details", el("summary", "The signal as JSON"), el("pre", JSON.stringify(signal, null, 2))));
}
