// Queue: the decisions, by status.
import { addressOf, visit } from "../address.js";
import { get } from "../api.js";
import { DecisionPanel } from "./decision.js";
import { kindOf, stateChip, tileOf } from "./decision-parts.js";
import { blank, button, el, fill, find } from "../dom.js";
import { senderOf } from "./signal.js";
import { Split } from "../split.js";
import { when } from "../time.js";

const PAGE = 100;
const EMPTY = {
  pending: ["check", "Nothing needs you", "New decisions from your mail, calendar, GitHub and Slack appear here."],
  done: ["queue", "Nothing is done yet", "Cards that you approve or mark as done are kept here."],
  dismissed: ["queue", "Nothing is dismissed", "Cards that you turn down are kept here."],
  failed: ["check", "Nothing has failed", "Actions that could not be carried out are kept here."],
};
const tabs = [...document.querySelectorAll("[data-status]")];
let status = "pending", limit = PAGE, more = false;

const row = (decision) => [
  tileOf(decision),
  el("span.text",
    el("strong.clamp", decision.title),
    el("small.clip", decision.signal ? senderOf(decision.signal) : decision.why),
    el("span.meta", kindOf(decision), decision.status === "pending" && stateChip(decision), when(decision.created))),
];

const split = new Split(find("#queue-view"), {
  async list() {
    const found = await get(`decisions?status=${status}&limit=${limit}`);
    more = found.more;
    return found.decisions;
  },
  row,
  address: (id) => addressOf("queue", id, { status: status !== "pending" && status }),
  empty: () => blank(...EMPTY[status]),
  end: () => more && button(".quiet", "Show more", () => ((limit += PAGE), split.refresh())),
  show: (id) => panel.show(id),
});
const panel = new DecisionPanel(split);

function markTabs() {
  for (const tab of tabs) tab.ariaPressed = String(tab.dataset.status === status);
}

const choose = ({ dataset }) => visit(addressOf("queue", "", { status: dataset.status !== "pending" && dataset.status }));

for (const tab of tabs) tab.onclick = () => choose(tab);
markTabs();

export const queue = {
  split,
  refresh: () => split.refresh(),

  show({ id, query }) {
    const wanted = Object.hasOwn(EMPTY, query.status) ? query.status : "pending";
    if (wanted === status) split.refresh();
    else {
      [status, limit] = [wanted, PAGE];
      markTabs();
      split.reset();
    }
    split.follow(id);
  },

  turn(step) {
    const shown = tabs.filter((tab) => !tab.hidden), next = shown[shown.findIndex((tab) => tab.dataset.status === status) + step];
    if (next) choose(next);
  },

  learn({ counts, loop }) {
    find("#loop-off").hidden = loop;
    for (const tab of tabs) fill(tab.lastChild, String(counts[tab.dataset.status] || ""));
    find("[data-status=failed]").hidden = !counts.failed && status !== "failed";
  },
};
