// Changes: what Loom did to the notes, each with its diff and a way back.
import { addressOf } from "../address.js";
import { get, part, post } from "../api.js";
import { blank, button, chip, el, fill, find, loader, notice, section, tile, toast } from "../dom.js";
import { fileName, nameOf } from "../notes/links.js";
import { Split } from "../split.js";
import { words } from "../text.js";
import { when } from "../time.js";
import { diff } from "./diff.js";
import { Feed } from "./feed.js";

const MOST_NAMED = 10; // more than fit in a row
let shownId;

const touched = (paths) => paths.slice(0, MOST_NAMED).map((path) => nameOf(fileName(path))).join(", ");
const madeBy = ({ actor }) => actor && words(actor === "owner" ? "you" : actor);

const row = (change) => [
  tile("change", change.undone ? "plain" : "accent"),
  el("span.text",
    el("strong.clamp", change.title),
    el("small.clip", touched(change.paths)),
    el("span.meta", madeBy(change), change.undone && chip("Undone"), when(change.created))),
];

const split = new Split(find("#changes-view"), {
  list: () => feed.load(),
  row,
  address: (id) => addressOf("changes", id),
  empty: () => blank("change", "No changes to show", "When Loom edits a note, the diff appears here and you can undo it."),
  end: () => feed.end,
  show(id) {
    const afresh = id !== shownId;
    shownId = id;
    return showChange({ afresh });
  },
});

const feed = new Feed(find("#changes-view"), {
  scroller: split.rows,
  route: "changes",
  field: "changes",
  command: "loom changes",
  redraw: () => split.refresh(),
});

const showChange = loader(split.panel, () => shownId && get(`changes/${part(shownId)}`), (change) => {
  if (!change) return fill(split.panel);
  const meta = [change.undone && chip("Undone"), madeBy(change), when(change.created)];
  fill(split.panel,
    split.body(change.title, meta, section("What changed", diff(change.diff, change.notes))),
    !change.kind && footerOf(change)); // the address may name a proposal, which has changed nothing yet
});

/** To redo a change is to undo its undo. */
function footerOf({ id, undone }) {
  const problem = el("div", { hidden: "" }), control = button("", undone ? "Redo" : "Undo", act);
  async function act() {
    control.disabled = true;
    try {
      await undo(undone ?? id, undone ? "The change is made again." : "The change is undone.");
    } catch (error) {
      fill(problem, notice(error.message, "bad")).hidden = false;
    }
    control.disabled = false;
    split.focusPanel();
  }
  return el("footer", problem, el("div.actions", control, el("small", "Your later edits are kept.")));
}

async function undo(id, told) {
  const { change } = await post(`undo/${part(id)}`);
  toast(told, { undo: () => takeBack(change) });
  await feed.refresh();
}

async function takeBack(id) {
  try {
    await post(`undo/${part(id)}`);
    toast("It is as it was before.");
  } catch (error) {
    toast(error.message, { lasting: true });
  }
  await feed.refresh();
}

export const changes = {
  split,
  show({ id }) {
    split.follow(id);
    return feed.refresh();
  },
  refresh: () => feed.refresh(),
};
