// The search box, and the menus that filter and sort the queue.
import { el, fill, find } from "../dom.js";
import { words } from "../text.js";
import { isNarrowed } from "./choice.js";
import { kindOf } from "./decision-parts.js";

const TYPING_MS = 200;
const SOURCES = new Map([["gcal", "Google Calendar"], ["github", "GitHub"], ["rss", "Feeds"], ["mcp", "MCP"]]);

export class Filters {
  #typing;

  /** `change(changes)` hears what the owner has picked or typed. */
  constructor(change) {
    this.form = find("#filters");
    this.fields = this.form.elements;
    const { q, type, source, sort, toggle } = this.fields;
    const search = () => {
      this.#stopWaiting();
      change({ q: q.value });
    };
    q.oninput = () => {
      this.#stopWaiting();
      this.#typing = setTimeout(search, TYPING_MS);
    };
    this.form.onsubmit = (event) => {
      event.preventDefault();
      search();
    };
    for (const menu of [type, source, sort]) menu.onchange = () => change({ [menu.name]: menu.value, q: q.value });
    toggle.onclick = () => this.#open(find("#menus").hidden);
  }

  show(choice) {
    this.#stopWaiting();
    if (this.fields.q.value !== choice.q) this.fields.q.value = choice.q;
    this.fields.sort.value = choice.sort;
    if (choice.type || choice.source || choice.sort !== "newest") this.#open(true);
  }

  /** Offer the kinds and sources that this tab has. */
  learn(choice, { types, sources, total }) {
    offer(this.fields.type, "Any kind", types, choice.type, (type) => kindOf({ kind: "card", type }));
    offer(this.fields.source, "Any source", sources, choice.source, (source) => SOURCES.get(source) ?? words(source));
    this.form.hidden = !total && !isNarrowed(choice) && !this.form.contains(document.activeElement);
  }

  #open(isOpen) {
    find("#menus").hidden = !isOpen;
    this.fields.toggle.ariaExpanded = String(isOpen);
  }

  #stopWaiting() {
    clearTimeout(this.#typing);
  }
}

/** The options are left alone unless they differ, since the menu may be open. */
function offer(menu, any, counts, chosen, labelOf) {
  const values = [...new Set(["", chosen, ...Object.keys(counts)])].sort();
  if (String(values) !== String([...menu.options].map((option) => option.value)) || !menu.length) {
    fill(menu, values.map((value) => el("option", { value }, value ? labelOf(value) : any)));
  }
  menu.value = chosen;
}
