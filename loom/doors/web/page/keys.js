// The keyboard. No key here acts on a card: each one only moves about.

const VIEWS = { q: "queue", t: "timeline", a: "activity", c: "changes", "/": "ask" };
const STEPS = { ArrowUp: -1, ArrowDown: 1 };
const SIDES = { ArrowLeft: -1, ArrowRight: 1 };

export function listenForKeys(go, currentView) {
  addEventListener("keydown", (event) => {
    const { key, target } = event, view = currentView();
    if (!view || event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
    if (target.matches("input, textarea, select")) {
      if (key === "Escape") target.closest("[tabindex]")?.focus({ preventScroll: true });
      return;
    }
    const { split } = view, isReading = split?.panel.contains(target);
    if (VIEWS[key.toLowerCase()]) go(VIEWS[key.toLowerCase()]);
    else if (!split) return;
    else if (key === "Escape") split.close();
    else if (STEPS[key] && !isReading) split.move(STEPS[key]);
    else if (SIDES[key] && !isReading) view.turn?.(SIDES[key]);
    else if (key === "Enter" && !target.closest("button, a, summary")) split.open();
    else return;
    event.preventDefault();
  });
}
