// The way in, the views, and keeping them up to date.
// A view has `show(address)`. It may have `refresh()`, `learn(state)`, `close()` for Esc, and a `split`.
import { addressOf, here, listenForMoves, visit } from "./address.js";
import { get, server, stream } from "./api.js";
import { ask } from "./ask/ask.js";
import { el, fill, find } from "./dom.js";
import { activity } from "./history/activity.js";
import { changes } from "./history/changes.js";
import { timeline } from "./history/timeline.js";
import { listenForKeys } from "./keys.js";
import { note } from "./notes/note.js";
import { rows } from "./notes/rows.js";
import { queue } from "./queue/queue.js";
import { checkSends } from "./queue/sends.js";
import { forgetToken, keepToken, shareToken, signOut, takeTokenFromAddress, token } from "./token.js";

const VIEWS = new Map(Object.entries({ ask, queue, timeline, activity, changes, note, rows }));
const RETRY_MS = 2000, GATHER_MS = 400;
let current, following, gathering, retrying;

function show() {
  if (takeTokenFromAddress()) return start();
  if (!token()) return;
  const address = here(), view = VIEWS.get(address.view);
  if (!view) return goHome();
  if (view !== current) {
    current = view;
    for (const name of VIEWS.keys()) find(`#${name}-view`).hidden = name !== address.view;
    for (const tab of document.querySelectorAll("[data-view]")) tab.ariaCurrent = tab.dataset.view === address.view ? "page" : null;
    document.activeElement.blur();
    find(`#${address.view}-view`).focus();
  }
  view.show(address);
}

/** The page opens on the queue for someone who uses it, and otherwise on the conversation. */
async function goHome() {
  const state = await get("state").catch(() => ({ loop: true }));
  if (!VIEWS.has(here().view)) visit(addressOf(state.loop || state.counts.pending ? "queue" : "ask"), { replace: true });
}

async function showState() {
  const state = await get("state"), { pending } = state.counts, { today_usd, daily_budget_usd } = state.spending;
  document.title = pending ? `(${pending}) Loom` : "Loom";
  fill(find("#waiting"), pending > 99 ? "99+" : String(pending)).hidden = !pending;
  fill(find("#vault"),
    el("div.clip", state.vault),
    el("div", state.provider === "claude" ? `$${today_usd.toFixed(2)} of $${daily_budget_usd} today` : "No model"),
    state.read_only && el("div", "Read-only"));
  fill(find("#warning"), state.warning ?? "").hidden = !state.warning;
  for (const view of VIEWS.values()) view.learn?.(state);
}

/** A burst of events makes one refresh. */
function refreshSoon() {
  gathering ??= setTimeout(() => {
    gathering = undefined;
    if (!token() || document.hidden) return;
    showState().catch(() => {}); // the view's own request fails alike, and shows why
    current?.refresh?.();
    checkSends();
  }, GATHER_MS);
}

/** A hidden tab lets go of its stream, since a browser allows only six connections to one server. */
async function follow() {
  clearTimeout(retrying);
  following?.abort();
  if (!token() || document.hidden) return;
  const { signal } = (following = new AbortController());
  try {
    for await (const _ of stream("activity/stream", { signal })) {
      find("#offline").hidden = true;
      activity.showLive(true);
      refreshSoon();
    }
  } catch {
    // The next try finds out whether the server is gone or the token is refused.
  }
  if (signal.aborted) return;
  activity.showLive(false);
  retrying = setTimeout(follow, RETRY_MS);
}

function start(refusal = "") {
  find("#app").hidden = !token();
  find("#gate").hidden = Boolean(token());
  fill(find("#refusal"), refusal).hidden = !refusal;
  follow();
  if (!token()) return find("#token").focus();
  showState().catch(() => {});
  show();
}

find("#gate form").onsubmit = (event) => {
  event.preventDefault();
  keepToken(find("#token").value);
  event.target.reset();
  start();
};
find("#sign-out").onclick = () => confirm("Sign out of every tab? Words that you have not sent are dropped.") && signOut();
server.addEventListener("refused", () => {
  forgetToken();
  start("Loom does not accept that token. It may have been changed.");
});
server.addEventListener("gone", () => {
  if (!find("#offline").hidden) return;
  find("#offline").hidden = false;
  follow();
});
addEventListener("acted", refreshSoon);
document.addEventListener("visibilitychange", follow);
listenForMoves(show);
listenForKeys(() => token() && current);
takeTokenFromAddress();
shareToken(start);
start();
