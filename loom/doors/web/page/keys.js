// The keyboard. No key here acts on a card: each one only moves about.
import { addressOf, visit } from "./address.js";

const VIEWS = { "/": "ask", q: "queue", t: "timeline", a: "activity", c: "changes" };
const STEPS = { ArrowUp: -1, ArrowDown: 1 };
const SIDES = { ArrowLeft: -1, ArrowRight: 1 };
const FIELD = "input, textarea, select";

export function listenForKeys(currentView) {
  // A field can vanish in the middle of a word. The keys stay off until the owner leaves it themselves.
  let isTyping = false;
  addEventListener("input", () => (isTyping = true));
  addEventListener("pointerdown", () => (isTyping = false));
  addEventListener("keydown", (event) => {
    const { key, target } = event, view = currentView();
    if (key === "Escape" || key === "Tab") isTyping = false;
    if (!view || event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
    if (target.matches(FIELD)) {
      if (key === "Escape") target.closest("[tabindex]")?.focus({ preventScroll: true });
      return;
    }
    if (isTyping) return;
    const { split } = view, isReading = split?.panel.contains(target);
    if (VIEWS[key.toLowerCase()]) visit(addressOf(VIEWS[key.toLowerCase()]));
    else if (key === "Escape" && (split ?? view).close) (split ?? view).close();
    else if (!split) return;
    else if (STEPS[key] && !isReading) split.move(STEPS[key]);
    else if (SIDES[key] && !isReading) view.turn?.(SIDES[key]);
    else if (key === "Enter" && !target.closest("button, a, summary")) split.open();
    else return;
    event.preventDefault();
  });
}
