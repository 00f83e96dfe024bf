// The panel of one decision. Approve is for the payload on the screen, and for no other.
import { visit } from "../address.js";
import { get, part, post } from "../api.js";
import { Buttons } from "./buttons.js";
import { actionOf, canBeRun, contextOf, isCard, isPrepared, metaOf, outcomeOf, trialOf, whyOf } from "./decision-parts.js";
import { el, failure, fill, loader, notice, toast } from "../dom.js";
import { approve } from "./sends.js";
import { noteRun, Wording } from "./wording.js";

const SECOND_TAP_MS = 600;
const DOING = { run: "Preparing…", dry: "Trying it…", approve: "Carrying it out…", done: "Closing…", dismiss: "Dismissing…", reopen: "Reopening…" };
const CLOSED = { done: "Marked as done.", dismiss: "Dismissed." };
const GONE = "It was deleted or made private, or the address is wrong. `loom proposals` lists the open ones.";

export class DecisionPanel {
  #id;
  #shown;
  #body;
  #wording;
  #top = el("div.parts");
  #context = el("div.parts");
  #drawnContext;
  #buttons = new Buttons((verb) => this.#act(verb));
  #states = new Map();

  constructor(split) {
    this.split = split;
    this.load = loader(this.#top, () => this.#fetch(), (decision) => decision && this.#draw(decision));
  }

  async show(id) {
    const afresh = id !== this.#id;
    if (afresh) this.#begin(id);
    await this.load({ afresh });
    this.#drawButtons();
  }

  /** What is going on with this card: `working`, a `trial`, a `problem`, and whether an approval `isUnanswered`. */
  get #state() {
    if (!this.#states.has(this.#id)) this.#states.set(this.#id, {});
    return this.#states.get(this.#id);
  }

  /** The frame is made once for a card, so that no redraw takes a field from someone who is typing in it. */
  #begin(id) {
    const { panel } = this.split, footer = this.#buttons.node, hadFocus = panel.contains(document.activeElement);
    Object.assign(this.#state, { trial: null, problem: "" });
    this.#id = id;
    this.#shown = this.#drawnContext = undefined;
    this.#buttons.suspend();
    if (!id) return fill(panel);
    this.#wording = new Wording(id, () => this.#drawButtons());
    this.#wording.node.addEventListener("focusin", () => this.#pin());
    this.#body?.remove();
    this.#body = this.split.body("", [], this.#top, this.#wording.node, fill(this.#context));
    if (!footer.isConnected) fill(panel, footer);
    panel.prepend(this.#body);
    if (hadFocus) this.split.focusPanel();
  }

  /** Keep this card in view and in the address, even if it leaves the list. */
  #pin() {
    if (this.split.isOpen) return;
    this.split.root.classList.add("open");
    history.replaceState(history.state, "", this.split.address(this.#id));
  }

  async #fetch() {
    const id = this.#id, state = this.#state, wasUnanswered = state.isUnanswered;
    if (!id) return null;
    try {
      const decision = await get(`decision/${part(id)}`);
      if (wasUnanswered) Object.assign(state, { isUnanswered: false, problem: "" });
      return decision;
    } catch (error) {
      if (!error.code) throw error;
      return { id, title: error.code === "not_found" ? "This card is not here" : "", trouble: { code: error.code, message: error.message } };
    }
  }

  #draw(decision) {
    const before = this.#shown, state = this.#state;
    this.#shown = decision;
    if (before?.status !== decision.status) this.#buttons.hold();
    if (before && before.status !== decision.status) this.#buttons.keepPlaces();
    if (before && before.status !== decision.status && !state.working) Object.assign(state, { trial: null, problem: "" });
    if (before && (before.shown !== decision.shown || before.seal !== decision.seal)) {
      this.#buttons.hold("approve");
      if (isPrepared(before) && decision.status === "pending" && !state.working) state.problem = "This changed while it was open. Read it again before you approve.";
    }
    this.#body.ariaLabel = decision.title;
    fill(this.#body.querySelector("h2"), decision.title);
    fill(this.#body.querySelector(".meta"), !decision.trouble && metaOf(decision));
    this.#drawTop();
    this.#wording.show(decision);
    const context = JSON.stringify([decision.signal, decision.memory]);
    if (context !== this.#drawnContext) fill(this.#context, contextOf(decision));
    this.#drawnContext = context;
    this.#drawButtons();
  }

  #drawTop() {
    const decision = this.#shown, { trouble } = decision, { trial } = this.#state;
    if (trouble) return fill(this.#top, trouble.code === "not_found" ? notice(GONE, "warn") : failure(trouble, () => this.load()));
    fill(this.#top, outcomeOf(decision), whyOf(decision), trial && canBeRun(decision) ? trialOf(trial, () => this.#showTrial(null)) : actionOf(decision));
  }

  #drawButtons() {
    const decision = this.#shown, { working, problem, trial, isUnanswered } = this.#state;
    if (!decision) return;
    const isAhead = this.#wording.isAhead, offered = offeredFor(decision, isPrepared(decision) && !trial && !isAhead);
    let hint = hintFor(decision, offered, isAhead);
    if (isUnanswered || decision.underway) {
      for (const verb of Object.keys(offered)) offered[verb] = false;
      hint = "It may be on its way. Don't send it again.";
    }
    const primary = decision.status === "pending" && !offered.approve && "run";
    this.#buttons.show({ offered, primary, hint, working, problem: problem === decision.notice ? "" : problem });
  }

  #showTrial(trial) {
    this.#state.trial = trial;
    this.#buttons.hold("approve");
    this.#drawTop();
    this.#drawButtons();
    if (document.activeElement === document.body) this.split.focusPanel();
  }

  async #act(verb) {
    const decision = this.#shown, state = this.#state, id = this.#id;
    Object.assign(state, { working: DOING[verb], problem: "" });
    this.split.focusPanel(); // so that one more Enter presses nothing
    if (!(verb in CLOSED)) this.#pin();
    this.#drawButtons();
    let answer;
    try {
      answer = await send(decision, verb, this.#wording.given);
    } catch (error) {
      Object.assign(state, { problem: error.message, isUnanswered: verb === "approve" && !error.code });
      if (verb !== "approve" && (this.#id !== id || !this.#body.checkVisibility())) toast(`${decision.title}: ${error.message}`);
    }
    dispatchEvent(new Event("acted"));
    const isApplied = verb === "approve" && !isCard(decision) && answer?.status === "done" && !answer.error;
    if (answer && (verb in CLOSED || isApplied)) {
      state.working = "";
      if (isApplied) toast(`Approved. ${answer.result}`);
      else toast(CLOSED[verb], { undo: () => this.#takeBack(decision) });
      if (this.#id === id) this.#leave();
      return;
    }
    if (this.#id === id && answer && verb !== "dry") this.#draw({ ...decision, ...answer });
    if (this.#id === id) await this.load();
    state.working = "";
    if (this.#id !== id || !this.#shown) return;
    this.#showTrial(verb === "dry" ? answer : null);
    if (answer && !this.#wording.node.contains(document.activeElement)) this.#top.querySelector(".notice, .sealed, .trial")?.scrollIntoView({ block: "nearest" });
  }

  /** The list may come under the finger that closed the card. */
  #leave() {
    const { classList } = this.split.root;
    classList.add("leaving");
    setTimeout(() => classList.remove("leaving"), SECOND_TAP_MS);
    if (this.#body.checkVisibility()) this.split.leave();
  }

  async #takeBack(decision) {
    try {
      await send(decision, "reopen");
      dispatchEvent(new Event("acted"));
      visit(this.split.address(decision.id));
    } catch (error) {
      toast(error.message, { lasting: true });
    }
  }
}

function offeredFor(decision, isReady) {
  const offered = canBeRun(decision) ? { run: true, dry: true, done: true } : {};
  if (decision.status === "pending") Object.assign(offered, { dismiss: true, approve: isReady });
  if (decision.can_reopen) offered.reopen = true;
  return offered;
}

function hintFor(decision, offered, isAhead) {
  if (decision.status === "failed" && offered.run) return "It may have gone out. Check before you run it again.";
  if (offered.approve) return "Approve does exactly what is shown.";
  if (!offered.run) return "";
  return isAhead ? "Press Run to use what you have entered." : "Run only prepares it. Nothing goes out.";
}

async function send(decision, verb, given) {
  const id = part(decision.id);
  if (verb === "approve") return approve(decision);
  if (verb === "dry") return post(`run/${id}?dry=1`, given);
  if (verb !== "run") return post(`${verb}/${id}`);
  const answer = await post(`run/${id}`, given);
  noteRun(decision.id, given.words, answer.seal);
  return answer;
}
