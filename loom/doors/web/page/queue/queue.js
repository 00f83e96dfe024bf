// Queue: the decisions, by status.
import { here, visit } from "../address.js";
import { get } from "../api.js";
import { el, fill, find } from "../dom.js";
import { Split } from "../split.js";
import { addressFor, choiceIn, PAGE, routeFor } from "./choice.js";
import { DecisionPanel } from "./decision.js";
import { Filters } from "./filters.js";
import { pagerOf, remarksAbove, whyEmpty } from "./remarks.js";
import { rowOf } from "./row.js";

const ASK_AGAIN_MS = 60_000; // a worker that dies, or an account that goes down, makes no event
const root = find("#queue-view"), tabs = [...root.querySelectorAll("[data-status]")];
const empty = el("div"), pager = el("div.pager");
let choice = choiceIn({}), found = null, alerts = null, counts = {};

const split = new Split(root, {
  list,
  row: (decision) => rowOf(decision, choice.status),
  address: (id) => addressFor(choice, id),
  empty: () => empty,
  end: () => pager,
  show: (id) => panel.show(id),
});
const panel = new DecisionPanel(split);
const filters = new Filters(choose);

async function list() {
  const route = routeFor(choice), answer = await get(route);
  if (route !== routeFor(choice)) return answer.decisions; // a newer request is under way
  found = answer;
  filters.learn(choice, found);
  drawRemarks();
  const lastPage = Math.max(1, Math.ceil(found.total / PAGE));
  if (choice.page > lastPage && here().view === "queue") visit(addressFor({ ...choice, page: lastPage }, here().id), { replace: true });
  return found.decisions;
}

/** A search is one step for Back, however many letters it has. */
function choose(changes) {
  if (here().view !== "queue") return;
  const wanted = { ...choice, ...changes, page: 1 }, focused = document.activeElement;
  const isTypingOn = Boolean(choice.q && wanted.q) && addressFor({ ...wanted, q: choice.q }) === location.hash;
  visit(addressFor(wanted), { replace: isTypingOn });
  if (filters.form.contains(focused)) focused.focus();
}

function drawTabs() {
  for (const tab of tabs) {
    tab.ariaPressed = String(tab.dataset.status === choice.status);
    fill(tab.lastChild, String(counts[tab.dataset.status] || ""));
  }
  find("[data-status=failed]").hidden = !counts.failed && choice.status !== "failed";
}

function drawRemarks() {
  redraw(find("#queue-remarks"), found && remarksAbove(choice, found, alerts ?? []));
  redraw(empty, found && whyEmpty(choice, found, alerts));
  redraw(pager, found && pagerOf(choice, found));
}

/** What is unchanged stays, along with the focus or a selected command in it. */
function redraw(node, content) {
  const fresh = fill(node.cloneNode(), content);
  if (!fresh.isEqualNode(node)) fill(node, [...fresh.childNodes]);
}

for (const tab of tabs) tab.onclick = () => choose({ status: tab.dataset.status });

setInterval(() => {
  if (!document.hidden && root.checkVisibility()) get("state").then(queue.learn, () => {}); // the banner tells of a server that is gone
}, ASK_AGAIN_MS);

export const queue = {
  split,
  refresh: () => split.refresh(),

  show({ id, query }) {
    const before = choice;
    choice = choiceIn(query);
    filters.show(choice);
    drawTabs();
    if (routeFor(choice) === routeFor(before)) split.refresh();
    else {
      found = null;
      split.reset();
      split.rows.parentElement.scrollTop = 0;
    }
    split.follow(id);
  },

  turn(step) {
    const shown = tabs.filter((tab) => !tab.hidden), next = shown[shown.findIndex((tab) => tab.dataset.status === choice.status) + step];
    if (next) choose({ status: next.dataset.status });
  },

  learn(state) {
    ({ alerts, counts } = state);
    drawTabs();
    if (found) drawRemarks();
  },
};
