// The buttons under a decision. They are made once and each has its own place, so none moves or is lost under a finger.
import { busy, button, el, fill, notice } from "../dom.js";

const LABELS = { run: "Run", dry: "Dry run", reopen: "Reopen", done: "Done", dismiss: "Dismiss", approve: "Approve" };
const HOLD_MS = 800; // a tap that was already on its way must not act on what has just appeared

export class Buttons {
  #nodes = new Map();
  #holds = new Map();
  #usable = {};
  #problem = el("div.problem");
  #status = el("div");
  #said;

  constructor(act) {
    for (const [verb, label] of Object.entries(LABELS)) this.#nodes.set(verb, button(`.${verb}`, label, () => act(verb)));
    this.node = el("footer.deciding", this.#problem, this.#status, el("div.places", [...this.#nodes.values()]));
  }

  /** Keep these buttons off for a moment, or with no verb all of them. */
  hold(...verbs) {
    for (const verb of verbs.length ? verbs : Object.keys(LABELS)) {
      clearTimeout(this.#holds.get(verb));
      this.#holds.set(verb, setTimeout(() => this.#release(verb), HOLD_MS));
    }
    this.#enable();
  }

  /** Keep the places of buttons that are gone, until the hold ends, so that nothing else comes under the finger. */
  keepPlaces() {
    this.node.classList.add("steady");
  }

  /** `offered` has the verbs to show, each with whether it can be used now. */
  show({ offered, primary, hint = "", working = "", problem = "" }) {
    this.#usable = working ? {} : offered;
    for (const [verb, node] of this.#nodes) {
      node.hidden = !(verb in offered);
      node.classList.toggle("primary", verb === primary);
    }
    this.#nodes.get("approve").classList.toggle("waiting", !offered.approve);
    this.#enable();
    const said = JSON.stringify([hint, working, problem]);
    if (said === this.#said) return; // or a screen reader would repeat it at each key
    this.#said = said;
    fill(this.#problem, problem && notice(problem, "bad"));
    fill(this.#status, working ? busy(working) : hint && el("small", hint));
  }

  /** Switch all off, and leave them in sight. */
  suspend() {
    this.#usable = {};
    this.#said = undefined;
    fill(this.#problem);
    this.#enable();
  }

  #release(verb) {
    this.#holds.delete(verb);
    this.node.classList.remove("steady");
    this.#enable();
  }

  #enable() {
    for (const [verb, node] of this.#nodes) node.disabled = !this.#usable[verb] || this.#holds.has(verb);
  }
}
