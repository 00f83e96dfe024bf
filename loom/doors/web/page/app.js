// The way in, the views, and keeping them up to date.
import { activity } from "./activity.js";
import { get, server, stream } from "./api.js";
import { ask } from "./ask.js";
import { changes } from "./changes.js";
import { el, fill, find } from "./dom.js";
import { listenForKeys } from "./keys.js";
import { queue } from "./queue.js";
import { timeline } from "./timeline.js";
import { forgetToken, keepToken, takeTokenFromAddress, token } from "./token.js";

const VIEWS = { queue, timeline, activity, changes, ask };
const RETRY_MS = 2000, GATHER_MS = 400, POLL_MS = 30_000;
let current = "queue", following, gathering, retrying;

function go(name, id) {
  current = name;
  for (const tab of document.querySelectorAll("[data-view]")) {
    tab.ariaCurrent = tab.dataset.view === name ? "page" : null;
    find(`#${tab.dataset.view}-view`).hidden = tab.dataset.view !== name;
  }
  history.replaceState({ view: name }, "");
  document.activeElement.blur();
  find(`#${name}-view`).focus();
  VIEWS[name].refresh?.();
  VIEWS[name].enter?.(id);
}

async function showState() {
  const state = await get("state"), { pending } = state.counts, { today_usd, daily_budget_usd } = state.spending;
  document.title = pending ? `(${pending}) Loom` : "Loom";
  fill(find("#waiting"), String(pending)).hidden = !pending;
  fill(find("#vault"),
    el("div.clip", state.vault.split("/").at(-1)),
    el("div", state.provider === "claude" ? `$${today_usd.toFixed(2)} of $${daily_budget_usd} today` : "No model"),
    state.read_only && el("div", "Read-only"));
  fill(find("#warning"), state.warning ?? "").hidden = !state.warning;
  queue.learn(state);
}

/** A burst of events makes one refresh. */
function refreshSoon() {
  gathering ??= setTimeout(() => {
    gathering = undefined;
    if (!token() || document.hidden) return;
    showState().catch(() => {}); // the view's own request fails alike, and shows why
    VIEWS[current].refresh?.();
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
  go(history.state?.view ?? current);
}

find("#gate form").onsubmit = (event) => {
  event.preventDefault();
  keepToken(find("#token").value);
  event.target.reset();
  start();
};
server.addEventListener("refused", () => {
  forgetToken();
  start("Loom does not accept that token. It may have been changed.");
});
server.addEventListener("gone", () => {
  if (!find("#offline").hidden) return;
  find("#offline").hidden = false;
  follow();
});
for (const tab of document.querySelectorAll("[data-view]")) tab.onclick = () => go(tab.dataset.view);
addEventListener("go", ({ detail }) => go(detail.view, detail.id));
addEventListener("acted", refreshSoon);
addEventListener("hashchange", () => takeTokenFromAddress() && start());
document.addEventListener("visibilitychange", follow);
setInterval(refreshSoon, POLL_MS); // a note that is moved by hand makes no event
listenForKeys(go, () => token() && VIEWS[current]);
takeTokenFromAddress();
start();
