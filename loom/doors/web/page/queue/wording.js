// What the owner gives for one card: words, an answer or a verdict. The fields last as long as the card is in view.
import { canBeRun, isPrepared } from "./decision-parts.js";
import { button, el } from "../dom.js";
import { draftOf, keepDraft } from "../drafts.js";

const RESPONSES = { accepted: "Accept", tentative: "Maybe", declined: "Decline" };
const VERDICTS = { COMMENT: "Comment only", APPROVE: "Approve the pull request", REQUEST_CHANGES: "Request changes" };

const nameOf = (id) => `card ${id}`;
const choice = (id, labels) => el("select", { id }, Object.entries(labels).map(([value, label]) => el("option", { value }, label)));
const labelled = (field, label) => el("label.label", { for: field.id }, label);
const textOf = ({ payload }) => payload?.body || payload?.text || "";

/** A draft has `words`, `response`, `event`, and as `ran` the words that were last run, with the seal that they made. */
const draftFor = (id) => ({ words: "", ...draftOf(nameOf(id)) });
const keep = (id, more) => keepDraft(nameOf(id), { ...draftFor(id), ...more });
const hasRun = ({ words, ran }, { seal }) => ran?.seal === seal && ran.words === words.trim();

export const noteRun = (id, words, seal) => keep(id, { ran: { words, seal } });

export class Wording {
  #id;
  #decision;
  #changed;
  #words = el("textarea", { id: "words", rows: 3, dir: "auto", placeholder: "Type your own text, then press Run." });
  #response = choice("response", RESPONSES);
  #verdict = choice("verdict", VERDICTS);
  #edit = button(".edit", "Edit the prepared text", () => this.#takePrepared());
  #kept = el("small", "Your words stay here for you to copy.");

  constructor(id, changed) {
    this.#id = id;
    this.#changed = changed;
    this.#words.value = draftFor(id).words;
    this.#words.oninput = () => this.#keep({ words: this.#words.value });
    this.#response.oninput = () => this.#keep({ response: this.#response.value });
    this.#verdict.oninput = () => this.#keep({ event: this.#verdict.value });
    this.node = el("div.wording",
      el("section", { hidden: "" }, el("div.heading", labelled(this.#words, "Your words"), this.#edit), this.#words, this.#kept),
      el("section", { hidden: "" }, labelled(this.#response, "Your answer"), this.#response),
      el("section", { hidden: "" }, labelled(this.#verdict, "Your verdict"), this.#verdict));
  }

  /** The body of a Run. */
  get given() {
    const { words, response, event } = draftFor(this.#id);
    return { words: words.trim(), response, event };
  }

  /** Whether the fields hold something that the prepared action was not made from. */
  get isAhead() {
    const draft = draftFor(this.#id), { payload } = this.#decision;
    if (!payload || !isPrepared(this.#decision)) return false;
    if (draft.words.trim() && !hasRun(draft, this.#decision)) return true;
    return ["response", "event"].some((name) => draft[name] && draft[name] !== payload[name]);
  }

  show(decision) {
    this.#decision = decision;
    if (decision.closed_as === "sent") this.#forgetIfSent();
    const draft = draftFor(this.#id), isOpen = canBeRun(decision), isTyping = document.activeElement === this.#words;
    const isInvitation = decision.type === "rsvp" || decision.payload?.action === "rsvp";
    const isReview = decision.type === "review_pr" || decision.payload?.action === "review";
    this.#words.parentNode.hidden = !((isOpen && !isInvitation) || draft.words || isTyping);
    this.#response.parentNode.hidden = !(isOpen && isInvitation);
    this.#verdict.parentNode.hidden = !(isOpen && isReview);
    this.#kept.hidden = isOpen;
    this.#response.value = draft.response ?? decision.payload?.response ?? "accepted";
    this.#verdict.value = draft.event ?? decision.payload?.event ?? "COMMENT";
    this.#offerEdit();
  }

  #keep(more) {
    keep(this.#id, more);
    this.#offerEdit();
    this.#changed();
  }

  /** Only into an empty box, so that it overwrites nothing. */
  #offerEdit() {
    this.#edit.hidden = !(canBeRun(this.#decision) && textOf(this.#decision) && !this.#words.value.trim());
  }

  #takePrepared() {
    this.#words.value = textOf(this.#decision);
    this.#words.focus();
    this.#keep({ words: this.#words.value, ran: null });
  }

  #forgetIfSent() {
    if (!hasRun(draftFor(this.#id), this.#decision) || document.activeElement === this.#words) return;
    keepDraft(nameOf(this.#id), null);
    this.#words.value = "";
  }
}
