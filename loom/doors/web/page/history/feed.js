// A long list, newest first, that comes a part at a time. It keeps its place when it is drawn again.
// After an event only the part on the screen is fetched, and the rest when it is scrolled to. Until then the rest is
// blank, since any of it may have turned private.
import { get } from "../api.js";
import { button, el, fill, withCommands } from "../dom.js";

const PART = 20, ABOVE_SCREEN = 5;
const NEAR_PX = 150; // so that the keys can reach the next entry, which a blank one would not let them
const topOf = (node) => node.getBoundingClientRect().top;

export class Feed {
  entries = [];
  end = el("div.earlier");
  #fresh = new Set(); // the ids that were fetched since the last event
  #place = null; // the first entry on the screen, and how far down it is. Null at the top
  #turn = Promise.resolve();
  #wantsEarlier = false;
  #isScrolling = false;
  #wasDrawnHidden = false; // so its scroll position says nothing of the place

  /** `route` gives `{[field]: entries, more, withheld}`. `redraw()` must call `load()` and draw each entry with
   * its `data-id` inside `scroller`. `command` is the one that shows what is withheld. */
  constructor(root, { scroller = root, route, query = {}, field, command, redraw }) {
    Object.assign(this, { scroller, route, query, field, redraw });
    this.withheld = fill(root.querySelector(".withheld"),
      withCommands(`Some are private, or their notes have gone. Those are shown only in the terminal: \`${command}\`.`));
    this.earlier = button("", "Show earlier", () => this.#showEarlier());
    scroller.addEventListener("scroll", () => this.#scrolled(), { passive: true });
  }

  async refresh() {
    this.#fresh = new Set();
    if (this.#wasDrawnHidden) this.#returnToPlace();
    await this.#draw();
  }

  /** One at a time, since each request starts from what the last one gave. */
  load() {
    this.#turn = this.#turn.catch(() => {}).then(() => this.#fetchWhatIsDue());
    return this.#turn;
  }

  async #draw() {
    const focused = document.activeElement.closest("[data-id]")?.dataset.id, known = this.entries;
    await this.redraw();
    for (const node of this.#nodes) node.classList.toggle("stale", !this.#fresh.has(node.dataset.id));
    this.#returnToPlace();
    if (focused && document.activeElement === document.body) this.#focus(focused);
    if (this.entries !== known && this.#hasStaleOnScreen()) await this.#draw(); // a tall screen takes several parts
  }

  async #showEarlier() {
    const count = this.entries.length;
    this.#wantsEarlier = true;
    await this.#draw();
    if (this.entries[count]) this.#focus(this.entries[count].id);
  }

  #notePlace() {
    if (!this.#isShown || this.#wasDrawnHidden) return;
    const [first] = this.#onScreen();
    this.#place = first && this.scroller.scrollTop > 0 ? { id: first.dataset.id, top: topOf(first) } : null;
  }

  #returnToPlace() {
    this.#wasDrawnHidden = !this.#isShown;
    const node = this.#isShown && this.#place && this.#nodeOf(this.#place.id);
    const shift = node ? topOf(node) - this.#place.top : 0;
    if (shift) this.scroller.scrollTop += shift;
  }

  async #scrolled() {
    this.#notePlace();
    if (this.#isScrolling || !this.#hasStaleOnScreen()) return;
    this.#isScrolling = true;
    await this.#draw();
    this.#isScrolling = false;
  }

  async #fetchWhatIsDue() {
    this.#notePlace();
    if (this.#wantsEarlier) {
      this.#wantsEarlier = false;
      await this.#fetchFrom(this.entries.length);
    } else if (!this.#fresh.size) {
      await this.#fetchFrom(this.#positionOf(this.#place?.id) - ABOVE_SCREEN);
    } else if (this.#hasStaleOnScreen()) {
      await this.#fetchFrom(this.#positionOf(this.#firstStale().dataset.id) - ABOVE_SCREEN);
    }
    return this.entries;
  }

  /** Replace the entries from a position on, as far as one part reaches. */
  async #fetchFrom(position) {
    const kept = this.entries.slice(0, Math.max(position, 0)), fresh = this.#fresh;
    const query = new URLSearchParams({ ...this.query, limit: PART, before: kept.at(-1)?.id ?? "" });
    const reply = await get(`${this.route}?${query}`), part = reply[this.field];
    if (kept.length && !part.length && position < this.entries.length) return this.#fetchFrom(0); // its start has gone
    this.#notePlace();
    const joinsAt = reply.more ? this.#positionOf(part.at(-1).id) : -1;
    const rest = joinsAt < kept.length ? [] : this.entries.slice(joinsAt + 1);
    const ids = new Set(part.map((entry) => entry.id)), isOther = (entry) => !ids.has(entry.id);
    this.entries = [...kept.filter(isOther), ...part, ...rest.filter(isOther)];
    for (const id of ids) fresh.add(id);
    if (!rest.length) fill(this.end, reply.more && this.earlier);
    if (reply.withheld || (!kept.length && !rest.length)) this.withheld.hidden = !reply.withheld;
  }

  get #isShown() {
    return this.scroller.clientHeight > 0;
  }

  get #nodes() {
    return [...this.scroller.querySelectorAll("[data-id]")];
  }

  #onScreen(margin = 0) {
    const nodes = this.#nodes;
    const start = nodes.findIndex((node) => this.#offsetOf(node) + node.offsetHeight > -margin);
    const below = start < 0 ? [] : nodes.slice(start);
    const end = below.findIndex((node) => this.#offsetOf(node) > this.scroller.clientHeight + margin);
    return end < 0 ? below : below.slice(0, end);
  }

  #firstStale() {
    return this.#onScreen(NEAR_PX).find((node) => !this.#fresh.has(node.dataset.id));
  }

  #hasStaleOnScreen() {
    return this.#isShown && Boolean(this.#firstStale());
  }

  #positionOf(id) {
    return this.entries.findIndex((entry) => entry.id === id);
  }

  #nodeOf(id) {
    return this.scroller.querySelector(`[data-id="${CSS.escape(id)}"]`);
  }

  #offsetOf(node) {
    return topOf(node) - topOf(this.scroller);
  }

  #focus(id) {
    const node = this.#nodeOf(id);
    const target = node?.matches("a") ? node : node?.querySelector("a");
    (target ?? this.scroller).focus({ preventScroll: true });
  }
}
