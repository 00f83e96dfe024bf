// Changes: what Loom did to the notes, each with its diff and a way back.
import { addressOf } from "../address.js";
import { get, part, post } from "../api.js";
import { blank, button, chip, el, fill, find, loader, notice, section, tile, toast } from "../dom.js";
import { Split } from "../split.js";
import { words } from "../text.js";
import { when } from "../time.js";
import { diff } from "./diff.js";

const PAGE = 100;
let limit = PAGE, shownId;

const row = (change) => [
  tile("change", change.undone ? "plain" : "accent"),
  el("span.text",
    el("strong.clamp", change.summary),
    el("small.clip", change.paths.join(", ")),
    el("span.meta", words(change.actor), change.undone && chip("Undone"), when(change.created))),
];

const split = new Split(find("#changes-view"), {
  list: async () => (await get(`changes?limit=${limit}`)).changes,
  row,
  address: (id) => addressOf("changes", id),
  empty: () => blank("change", "No changes yet", "When Loom edits a note, the diff appears here and you can undo it."),
  end: () => split.items.length >= limit && button(".quiet", "Show more", () => ((limit += PAGE), split.refresh())),
  show(id) {
    const afresh = id !== shownId;
    shownId = id;
    return showChange({ afresh });
  },
});

const showChange = loader(split.panel, () => shownId && get(`changes/${part(shownId)}`), (change) => {
  if (!change) return fill(split.panel);
  const problem = el("div", { hidden: "" }), undoing = button("", "Undo", () => undo(change, undoing, problem));
  fill(split.panel,
    split.body(change.summary, [change.undone && chip("Undone"), words(change.actor), when(change.created)], section("What changed", diff(change.diff))),
    !change.undone && el("footer", problem, el("div.actions", undoing, el("small", "Your later edits are kept."))));
});

async function undo(change, control, problem) {
  control.disabled = true;
  try {
    await post(`undo/${part(change.id)}`);
    toast("The change is undone.");
    await split.refresh();
  } catch (error) {
    fill(problem, notice(error.message, "bad")).hidden = control.disabled = false;
  }
  split.focusPanel();
}

export const changes = { split, show: ({ id }) => (split.follow(id), split.refresh()), refresh: () => split.refresh() };
