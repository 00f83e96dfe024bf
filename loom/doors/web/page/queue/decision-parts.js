// What is shown of a decision.
import { addressOf } from "../address.js";
import { button, chip, el, notice, section, tile } from "../dom.js";
import { signalBox, signalTile } from "./signal.js";
import { diff } from "../history/diff.js";
import { noteLink } from "../notes/links.js";
import { noteBody } from "../notes/note.js";
import { literal, prose, words } from "../text.js";
import { inFull, when } from "../time.js";

const KINDS = new Map([["rsvp", "RSVP"], ["draft_reply", "Reply"], ["review_pr", "Review"], ["slack_reply", "Slack reply"], ["todo", "To do"]]);
const TONES = { done: "good", failed: "bad" };
const CLOSED_AS = { sent: "Sent", "marked done": "Marked done", settled: "Settled" };

export const isCard = (decision) => decision.kind === "card";
export const kindOf = (decision) => (isCard(decision) ? (KINDS.get(decision.type) ?? words(decision.type)) : "Proposal");
export const tileOf = (decision) => (decision.signal ? signalTile(decision.signal) : tile("change", "plain"));

/** Whether there is something exact to say yes to. */
export const isPrepared = (decision) => Boolean(isCard(decision) ? decision.payload && decision.seal : decision.shown);

/** A card that failed can be prepared again. */
export const canBeRun = (decision) => isCard(decision) && ["pending", "failed"].includes(decision.status);

export function stateChip(decision) {
  if (decision.underway) return chip("Approved", "warn");
  if (decision.change) return chip("Applied", "good");
  if (decision.status !== "pending") return chip(CLOSED_AS[decision.closed_as] ?? words(decision.status), TONES[decision.status]);
  return isPrepared(decision) && chip("Ready to approve", "good");
}

export const metaOf = (decision) => [
  chip(kindOf(decision), "accent"),
  stateChip(decision),
  decision.followed_up && chip("Follow-up", "blue"),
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

export const trialOf = (trial, close) =>
  el("section",
    el("div.heading", el("h3", "Dry run: nothing is kept or sent"), button(".edit", "Close dry run", close)),
    trial.payload ? payloadBox(trial, ".trial") : prose(trial.notice || trial.suggested_action));

export function actionOf(decision) {
  const isPending = decision.status === "pending";
  if (!isPrepared(decision)) return isPending && decision.suggested_action && section("Suggested", prose(decision.suggested_action));
  if (!isCard(decision) && /^--- .*\n\+\+\+ /.test(decision.shown)) return section(diffHeading(decision), diff(decision.shown));
  if (isPending) return section("What would be done", payloadBox(decision, ".sealed"));
  return section(payloadHeading(decision), payloadBox(decision, ""));
}

function diffHeading({ status, change }) {
  if (status === "pending") return "What would change";
  return change ? "What changed" : "What it would have changed";
}

function payloadHeading({ closed_as, can_reopen }) {
  if (closed_as === "sent") return "What was sent";
  return can_reopen ? "What was prepared" : "What was approved";
}

function resultOf({ change, result, status, underway }) {
  if (change) return el("p.notice", { "data-tone": "good" }, "It was applied. ", el("a.change", { href: addressOf("changes", change) }, "See the change, or undo it"));
  return result && notice(result, underway ? "warn" : (TONES[status] ?? "plain"));
}

export const outcomeOf = (decision) => [
  decision.notice && notice(decision.notice, "warn"),
  resultOf(decision),
  decision.was_tried && decision.status === "pending" && notice("An earlier try may have gone out. Check before you approve this.", "warn"),
  decision.followed_up && el("p.soft", `A follow-up came in on ${inFull(decision.followed_up)}.`),
];

const memoryNote = (note) =>
  el("details.box.memory", { open: "" },
    el("summary", note.title),
    el("div.long", { tabindex: 0 }, noteBody(note)),
    noteLink({ path: note.path }, `Open ${note.path}`));

export const whyOf = (decision) => decision.why && decision.why !== decision.title && section("Why", prose(decision.why));

export const contextOf = (decision) => [
  decision.signal && section("Source", signalBox(decision.signal)),
  decision.memory?.length > 0 && section("From memory", decision.memory.map(memoryNote)),
];
