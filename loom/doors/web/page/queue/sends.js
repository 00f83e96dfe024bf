// Approvals that failed, or whose answer was lost. One lasting toast says how each stands, whatever is on the screen.
import { get, part, post } from "../api.js";
import { addressOfCard } from "./choice.js";
import { isCard } from "./decision-parts.js";
import { el, toast } from "../dom.js";
import { draftOf, keepDraft } from "../drafts.js";
import { token } from "../token.js";

const MOST_LINES = 3, RETRY_MS = 3000;
const NO_ANSWER = "No answer came, so it may have gone out. Don't send it again.";
const inFlight = new Set();
const lines = new Map(); // by id: the decision, how it stands, and whether that is final
const muted = new Map(); // by id: what the owner has read and closed while it was not final
let shown, retrying, checking = Promise.resolve();

/** The ids that the owner has yet to hear the end of. They outlive a reload. */
const watched = () => new Set(draftOf("watched sends"));
const watch = (id) => keepDraft("watched sends", [...watched().add(id)]);

function forget(id) {
  keepDraft("watched sends", [...watched()].filter((each) => each !== id));
  lines.delete(id);
  muted.delete(id);
}

export async function approve(decision) {
  const { id, seal } = decision;
  forget(id);
  watch(id);
  inFlight.add(id);
  draw();
  try {
    const answer = await post(`approve/${part(id)}`, { seal });
    if (!answer.error) forget(id);
    return answer;
  } catch (error) {
    if (!error.code) lines.set(id, { decision, text: NO_ANSWER });
    throw error;
  } finally {
    inFlight.delete(id);
    draw();
    checkSends();
  }
}

/** Learn of failures from any door or worker, and bring the toast up to date. */
export function checkSends() {
  checking = checking.then(check).catch(() => {
    clearTimeout(retrying);
    if (token()) retrying = setTimeout(checkSends, RETRY_MS);
  });
}

async function check() {
  const { unsent, last } = await get(`unsent?after=${part(draftOf("last unsent") ?? "")}`);
  for (const { id } of unsent.toReversed()) watch(id);
  keepDraft("last unsent", last);
  for (const id of watched()) {
    if (!inFlight.has(id)) await lookAt(id);
  }
  draw();
}

async function lookAt(id) {
  const decision = await get(`decision/${part(id)}`).catch((error) => {
    if (error.code !== "not_found") throw error;
  });
  if (inFlight.has(id) || !watched().has(id)) return;
  const text = decision && standing(decision);
  if (text) lines.set(id, { decision, text, isFinal: !decision.underway });
  else forget(id);
}

/** Nothing, once the owner has closed the card. */
function standing(decision) {
  const isMessage = isCard(decision) ? decision.payload?.platform !== "memory" : decision.type === "send";
  const done = isMessage ? "sent" : "carried out";
  if (decision.underway) return "It is approved, and not through yet. Don't send it again.";
  if (decision.can_reopen) return "";
  if (decision.status === "done") return `It was ${done}.`;
  if (decision.was_tried) return "It may have gone out. Check before you send it again.";
  if (decision.status === "failed") return "It failed. Read why before you try again.";
  return `It was not ${done}.`;
}

function acknowledge(id) {
  const line = lines.get(id);
  if (line?.isFinal) forget(id);
  else if (line) muted.set(id, line.text);
}

function lineOf([id, { decision, text }]) {
  const href = addressOfCard(id, decision.status);
  return el("span.unsent", el("a.clamp", { href, onclick: () => setTimeout(read, 0, [id]) }, decision.title), " ", text);
}

function read(ids) {
  ids.forEach(acknowledge);
  draw();
}

function draw() {
  const unread = [...lines].filter(([id, { text }]) => muted.get(id) !== text).reverse();
  const listed = unread.slice(0, MOST_LINES), more = unread.length - listed.length;
  const content = el("span", listed.map(lineOf), more > 0 && el("span.unsent", `And ${more} more.`));
  if (shown?.isConnected && shown.firstChild.textContent === content.textContent) return;
  shown?.remove();
  if (listed.length) shown = toast(content, { lasting: true, closed: () => read(listed.map(([id]) => id)) });
}
