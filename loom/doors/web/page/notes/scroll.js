// Where the reader was in a view, for each step in the tab's history.
import { carried } from "../address.js";

const positions = new Map();

export class ScrollMemory {
  #visit;
  #isDrawn = false;
  #isReaders = false; // the reader has taken over, so nothing may move the view

  constructor(root) {
    this.root = root;
    for (const name of ["wheel", "touchstart", "pointerdown", "keydown"]) {
      root.addEventListener(name, () => (this.#isReaders = true), { passive: true });
    }
    for (const name of ["scroll", "click"]) root.addEventListener(name, () => this.#remember());
  }

  /** Call it when the view is shown. A link gives a new `carried`, and Back gives the one that was there. */
  begin() {
    this.#visit = carried()?.visit ?? crypto.randomUUID();
    history.replaceState({ ...history.state, carried: { ...carried(), visit: this.#visit } }, "");
    this.#isDrawn = this.#isReaders = false;
  }

  /** Go to where the reader was, or else `aim()`. It is done again once `loading` has made the content taller. */
  async settle(loading, aim = () => {}) {
    const visit = this.#visit, position = this.#isDrawn ? this.root.scrollTop : positions.get(visit);
    const go = () => {
      this.root.scrollTop = position ?? 0;
      if (position === undefined) aim();
    };
    this.#isDrawn = true;
    this.#isReaders = false;
    go();
    await loading;
    if (visit === this.#visit && !this.#isReaders && !this.root.hidden) go();
  }

  #remember() {
    if (this.#isDrawn && !this.root.hidden && carried()?.visit === this.#visit) positions.set(this.#visit, this.root.scrollTop);
  }
}
