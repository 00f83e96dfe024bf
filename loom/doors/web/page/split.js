// A list beside a panel. On a narrow screen the panel opens in place of the list.
import { button, el, fill, icon, loader } from "./dom.js";

export class Split {
  /** `list()` gives the items, and `row(item)`, `empty()` and `end()` draw them. `show(id)` fills the panel. */
  constructor(root, { list, row, empty, end, show }) {
    Object.assign(this, { root, row, empty, end, show, items: [], id: null });
    this.rows = root.querySelector(".rows");
    this.panel = root.querySelector(".panel");
    this.load = loader(this.rows, list, (items) => this.#draw(items));
  }

  get isOpen() {
    return this.root.classList.contains("open");
  }

  async refresh(options) {
    await this.load(options);
    this.show(this.id);
  }

  select(id) {
    this.id = id;
    this.#mark();
    return this.show(id);
  }

  async open(id = this.id) {
    if (!id) return;
    this.root.classList.add("open");
    await this.select(id);
    if (this.id === id && this.isOpen) this.focusPanel();
  }

  close() {
    this.root.classList.remove("open");
    if (!this.#current) this.select(this.items[0]?.id ?? null);
    this.#current?.focus();
  }

  /** Forget the selection, for another list. */
  reset() {
    this.root.classList.remove("open");
    this.items = [];
    this.select(null);
    return this.refresh({ afresh: true });
  }

  move(step) {
    const next = this.items[this.#position + step];
    if (next) this.select(next.id);
    this.#current?.focus();
  }

  /** Go on from an item that is dealt with to its neighbour. */
  leave() {
    const [at, gone] = [this.#position, this.id];
    this.items = this.items.filter((item) => item.id !== gone);
    this.id = (this.items[at] ?? this.items.at(-1))?.id ?? null;
    this.#draw(this.items);
    this.close();
    this.show(this.id);
  }

  focusPanel() {
    this.panel.querySelector(".body")?.focus({ preventScroll: true });
  }

  /** The scrolling part of the panel. */
  body(title, meta, ...content) {
    const back = button(".quiet.back", [icon("back"), "Back"], () => this.close());
    const header = el("header", back, el("h2", title), el("p.meta", meta));
    return el("div.body", { tabindex: -1, role: "group", "aria-label": title }, header, content);
  }

  get #position() {
    return this.items.findIndex((item) => item.id === this.id);
  }

  get #current() {
    return this.rows.querySelector("[aria-current]");
  }

  #draw(items) {
    const hadFocus = this.rows.contains(document.activeElement);
    this.items = items;
    if (this.#position < 0 && !this.isOpen) this.id = items[0]?.id ?? null;
    const row = (item) => el("li", el("button.row", { "data-id": item.id, onclick: () => this.open(item.id) }, this.row(item)));
    fill(this.rows, items.length ? [el("ul", items.map(row)), this.end()] : this.empty());
    this.#mark();
    if (hadFocus) this.#current?.focus({ preventScroll: true });
  }

  #mark() {
    const stop = Math.max(this.#position, 0);
    this.rows.querySelectorAll(".row").forEach((row, at) => {
      const isCurrent = row.dataset.id === this.id;
      row.ariaCurrent = isCurrent ? "true" : null;
      row.tabIndex = at === stop ? 0 : -1;
    });
  }
}
