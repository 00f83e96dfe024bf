// A list beside a panel. On a narrow screen the panel opens in place of the list.
import { cameFrom, visit } from "./address.js";
import { button, el, fill, icon, loader } from "./dom.js";

export class Split {
  #isMoving = false; // by the arrow keys, which leave the focus in the list

  /** `list()` gives the items, and `row(item)`, `empty()` and `end()` draw them. `show(id)` fills the panel.
   * `address(id)` is where an item is open, and with no id, where the list is. */
  constructor(root, { list, row, empty, end, show, address }) {
    Object.assign(this, { root, row, empty, end, show, address, items: [], id: null });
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

  /** Show what the address names: an item, or with no id the list. */
  async follow(id) {
    const wasOpen = this.isOpen, isMoving = this.#isMoving;
    this.root.classList.toggle("open", Boolean(id));
    if (id) await this.select(id);
    else if (!this.#current) this.select(this.items[0]?.id ?? null);
    const isTyping = document.activeElement.matches("input, textarea, select"); // since the item was asked for
    if (id && this.id === id && this.isOpen && !isMoving && !isTyping) this.focusPanel();
    if (!id && wasOpen) this.#current?.focus();
  }

  open(id = this.id) {
    if (id) visit(this.address(id));
  }

  close() {
    if (!this.isOpen) this.#current?.focus();
    else if (cameFrom() === this.address()) history.back();
    else visit(this.address(), { replace: true });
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
    if (next && this.isOpen) {
      this.#isMoving = true;
      visit(this.address(next.id), { replace: true });
      this.#isMoving = false;
    }
    this.#current?.focus();
  }

  /** Go on from an item that is dealt with to its neighbour. */
  leave() {
    const [at, gone] = [this.#position, this.id];
    this.items = this.items.filter((item) => item.id !== gone);
    this.id = (this.items[at] ?? this.items.at(-1))?.id ?? null;
    this.#draw(this.items);
    this.close();
    this.#current?.focus();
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
    const row = (item) => el("li", el("a.row", { "data-id": item.id, href: this.address(item.id) }, this.row(item)));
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
