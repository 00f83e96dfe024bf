// The panel of one decision, and its buttons. Approve is for the payload on the screen, and for no other.
import { get, part, post } from "../api.js";
import { actionOf, contextOf, isCard, isPrepared, metaOf, outcomeOf, trialOf, whyOf } from "./decision-parts.js";
import { busy, button, el, fill, loader, notice, toast } from "../dom.js";

const READING_MS = 800; // a click that was already on its way must not approve a payload that has just appeared
const RESPONSES = { accepted: "Accept", tentative: "Maybe", declined: "Decline" };
const VERDICTS = { COMMENT: "Comment only", APPROVE: "Approve the pull request", REQUEST_CHANGES: "Request changes" };
const HINTS = {
  fresh: "Run only prepares it. Nothing goes out until you approve.",
  outdated: "Press Run to use what you have entered.",
  ready: "Approve does exactly what is shown.",
};
const CLOSED = { done: "Marked as done.", dismiss: "Dismissed." };

/** A card that failed can be prepared again. */
const isOpen = (decision) => decision.status === "pending" || (decision.status === "failed" && isCard(decision));
const isReview = (decision) => decision.type === "review_pr" || decision.payload?.action === "review";
const optionsOf = (labels) => Object.entries(labels).map(([value, label]) => el("option", { value }, label));

export class DecisionPanel {
  #id;
  #shown;
  #readable = false;
  #timer;
  #drafts = new Map();

  constructor(split) {
    this.split = split;
    this.load = loader(split.panel, () => this.#id && get(`decision/${part(this.#id)}`), (decision) => this.#draw(decision));
  }

  show(id) {
    const afresh = id !== this.#id;
    if (afresh && this.#id) Object.assign(this.#draft, { trial: null, problem: "" });
    this.#id = id;
    return this.load({ afresh });
  }

  /** What the owner has typed and tried for this card. It outlives a redraw, and a look at another card. */
  get #draft() {
    if (!this.#drafts.has(this.#id)) this.#drafts.set(this.#id, { given: "", used: "" });
    return this.#drafts.get(this.#id);
  }

  #draw(decision) {
    const { panel } = this.split, before = this.#shown, focused = document.activeElement;
    this.#shown = decision;
    if (!decision) return fill(panel);
    const draft = this.#draft, isPending = decision.status === "pending", hadFocus = panel.contains(focused);
    const isSame = before?.id === decision.id && before.shown === decision.shown && before.seal === decision.seal;
    const scrolled = isSame ? panel.querySelector(".body")?.scrollTop : 0;
    if (!isSame) this.#holdApproval();
    if (!isSame && before?.id === decision.id && isPrepared(before) && isPending && !draft.working) {
      draft.problem = "This changed while it was open. Read it again before you approve.";
    }
    fill(panel,
      this.split.body(decision.title, metaOf(decision),
        outcomeOf(decision),
        whyOf(decision),
        isOpen(decision) && draft.trial ? trialOf(draft.trial) : actionOf(decision),
        isOpen(decision) && isCard(decision) && [this.#wordsBox(decision), isReview(decision) && this.#verdictBox(decision)],
        contextOf(decision)),
      (isOpen(decision) || draft.problem) && el("footer"));
    this.#drawButtons();
    panel.querySelector(".body").scrollTop = scrolled;
    const typing = before?.id === decision.id && focused.id === "words" && panel.querySelector("#words");
    if (typing) {
      typing.focus();
      typing.setSelectionRange?.(focused.selectionStart, focused.selectionEnd);
    } else if (hadFocus) this.split.focusPanel();
  }

  #holdApproval() {
    this.#readable = false;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => ((this.#readable = true), this.#offerApproval()), READING_MS);
  }

  #offerApproval() {
    const approve = this.split.panel.querySelector(".approve");
    if (approve) approve.disabled = !this.#readable || Boolean(this.#draft.working);
  }

  #wordsBox(decision) {
    const draft = this.#draft, isInvitation = decision.type === "rsvp";
    const wiring = { id: "words", oninput: ({ target }) => ((draft.given = target.value), this.#drawButtons()) };
    const field = isInvitation
      ? el("select", wiring, optionsOf(RESPONSES))
      : el("textarea", { ...wiring, rows: 2, dir: "auto", placeholder: "Type your own text, then press Run." });
    field.value = draft.given || (isInvitation ? (decision.payload?.response ?? "accepted") : "");
    return el("section", el("label.label", { for: "words" }, isInvitation ? "Your answer" : "Your words"), field);
  }

  #verdictBox(decision) {
    const draft = this.#draft;
    const field = el("select", { id: "verdict", oninput: ({ target }) => ((draft.verdict = target.value), this.#drawButtons()) }, optionsOf(VERDICTS));
    field.value = draft.verdict ?? decision.payload?.event ?? "COMMENT";
    return el("section", el("label.label", { for: "verdict" }, "Your verdict"), field);
  }

  #drawButtons() {
    const footer = this.split.panel.querySelector("footer"), decision = this.#shown, draft = this.#draft;
    if (!footer) return;
    const hasNewVerdict = draft.verdict && draft.verdict !== decision.payload?.event;
    const isOutdated = isPrepared(decision) && (draft.given.trim() !== draft.used.trim() || hasNewVerdict);
    const isPending = decision.status === "pending";
    const canApprove = isPending && isPrepared(decision) && !draft.trial && !isOutdated;
    const acting = (look, label, verb, doing) => button(look, label, () => this.#act(decision, verb, doing));
    const hint = canApprove ? HINTS.ready : isOutdated ? HINTS.outdated : isCard(decision) && HINTS.fresh;
    const buttons = [
      isCard(decision) && acting(canApprove ? "" : ".primary", "Run", "run", "Preparing…"),
      isCard(decision) && (draft.trial ? button("", "Close dry run", () => this.#showTrial(null)) : acting("", "Dry run", "dry", "Trying it…")),
      canApprove && acting(".approve", "Approve", "approve", "Carrying it out…"),
      isCard(decision) && acting(".quiet.apart", "Done", "done", "Closing…"),
      isPending && acting(isCard(decision) ? ".quiet" : ".quiet.apart", "Dismiss", "dismiss", "Dismissing…"),
    ].filter(Boolean);
    for (const each of buttons) each.disabled = Boolean(draft.working);
    fill(footer,
      draft.problem && draft.problem !== decision.notice && notice(draft.problem, "bad"),
      isOpen(decision) && [draft.working ? busy(draft.working) : el("small", hint), el("div.actions", buttons)]);
    this.#offerApproval();
  }

  #showTrial(trial) {
    this.#draft.trial = trial;
    this.#holdApproval();
    this.#draw(this.#shown);
    this.split.panel.querySelector(".body").scrollTop = 0;
  }

  async #act(decision, verb, doing) {
    const draft = this.#draft, { given } = draft, isShown = () => this.#id === decision.id;
    Object.assign(draft, { working: doing, problem: "" });
    this.split.focusPanel(); // so that one more Enter presses nothing
    this.#drawButtons();
    let answer;
    try {
      answer = await send(decision, verb, given.trim(), draft.verdict);
      if (verb === "run") draft.used = given;
    } catch (error) {
      draft.problem = error.message;
      if (!isShown()) toast(error.message);
    }
    dispatchEvent(new Event("acted"));
    const isClosed = answer && (verb in CLOSED || (verb === "approve" && !isCard(decision) && answer.status === "done"));
    if (isShown() && !isClosed) {
      this.split.root.classList.add("open"); // it stays in view even if it leaves the list
      if (answer && verb !== "dry") this.#draw({ ...decision, ...answer });
      await this.load();
    }
    draft.working = "";
    if (isClosed) toast(CLOSED[verb] ?? `Approved. ${answer.result}`);
    if (isShown()) isClosed ? this.split.leave() : this.#showTrial(verb === "dry" ? answer : null);
  }
}

function send({ id, type, seal }, verb, given, event) {
  const words = { [type === "rsvp" ? "response" : "words"]: given, event };
  if (verb === "dry") return post(`run/${part(id)}?dry=1`, words);
  return post(`${verb}/${part(id)}`, { run: words, approve: { seal } }[verb]);
}
