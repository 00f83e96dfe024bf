// What is shown of a decision.
import { chip, el, notice, section, tile } from "../dom.js";
import { signalBox, signalTile } from "./signal.js";
import { diff } from "../history/diff.js";
import { literal, longProse, prose, words } from "../text.js";
import { when } from "../time.js";

const KINDS = new Map([["rsvp", "RSVP"], ["draft_reply", "Reply"], ["review_pr", "Review"], ["slack_reply", "Slack reply"], ["todo", "To do"]]);
const TONES = { done: "good", failed: "bad" };

export const isCard = (decision) => decision.kind === "card";
export const kindOf = (decision) => (isCard(decision) ? (KINDS.get(decision.type) ?? words(decision.type)) : "Proposal");
export const tileOf = (decision) => (decision.signal ? signalTile(decision.signal) : tile("change", "plain"));

/** Whether there is something exact to say yes to. */
export const isPrepared = (decision) => Boolean(isCard(decision) ? decision.payload && decision.seal : decision.shown);

export function stateChip(decision) {
  if (decision.status !== "pending") return chip(words(decision.status), TONES[decision.status]);
  return isPrepared(decision) && chip("Ready to approve", "good");
}

export const metaOf = (decision) => [
  chip(kindOf(decision), "accent"),
  stateChip(decision),
  decision.confidence > 0 && [
    el("meter", { value: decision.confidence, "aria-label": "Confidence" }),
    el("span", `${Math.round(decision.confidence * 100)}% confidence`),
  ],
  when(decision.created),
];

/** Never cut short or scrolled: all that would be done is in view. */
function payloadBox({ shown, payload }, look) {
  return el(`div.box${look}`,
    el("div.prose", literal(shown)),
    payload && el("details", el("summary", "The exact payload"), el("pre.payload", literal(JSON.stringify(payload, null, 2)))));
}

export const trialOf = (trial) =>
  section("Dry run: nothing is kept or sent", trial.payload ? payloadBox(trial, ".trial") : prose(trial.notice || trial.suggested_action));

export function actionOf(decision) {
  const isPending = decision.status === "pending";
  if (!isPrepared(decision)) return isPending && decision.suggested_action && section("Suggested", prose(decision.suggested_action));
  if (!isCard(decision) && /^--- .*\n\+\+\+ /.test(decision.shown)) return section("What would change", diff(decision.shown));
  return isPending ? section("What would be done", payloadBox(decision, ".sealed")) : section("What was prepared", payloadBox(decision, ""));
}

export const outcomeOf = (decision) => [
  decision.notice && notice(decision.notice, "warn"),
  decision.result && notice(decision.result, TONES[decision.status] ?? "plain"),
];

const memoryNote = (note) =>
  el("details.box.note", { open: "" }, el("summary", note.title, " ", el("small", note.path)), longProse(note.body.trim() || "This note is empty."));

export const whyOf = (decision) => decision.why && section("Why", prose(decision.why));

export const contextOf = (decision) => [
  decision.signal && section("Source", signalBox(decision.signal)),
  decision.memory?.length > 0 && section("From memory", decision.memory.map(memoryNote)),
];
