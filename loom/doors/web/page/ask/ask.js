// Ask: the conversation. The server has its turns, so a reload, or another tab, shows the same ones.
import { addressOf, here } from "../address.js";
import { get, part, post, stream } from "../api.js";
import { blank, busy, el, failure, fill, find, loading, notice, toast } from "../dom.js";
import { draftOf, keepDraft } from "../drafts.js";
import { Composer, IN_BOX, labelOf } from "./composer.js";
import { Questions } from "./questions.js";
import { afterReply, ownWords, turnOf } from "./turns.js";

const SENT = "message under way"; // the draft that holds a message until the server has its reply
const LOOK_AGAIN_MS = 1000, NEAR_THE_END = 80;
const ARRIVED = "arrived", LOST = "lost", GIVEN_BACK = "given back"; // its `fate`, as far as this page knows
const CUT_OFF = "The server stopped before it had replied. Sending it again doubles nothing.";
const scroller = find("#talk"), problem = find("#ask-problem");
const composer = new Composer(find("#composer"), { send: say, stop });
const questions = new Questions(find("#questions"), say);
let turns, working, state, isSending = false, lookAgain, loads = 0;
let nodes = new Map(), lastSeen;

/** Send a message. Returns whether Loom has replied. `draft` names the field that gets the words back if not. */
async function say(text, { files = [], draft } = {}) {
  if (isSending || working) {
    showProblem("Loom is still working on your last message. Wait for it, or stop it.");
    return false;
  }
  const earlier = draftOf(SENT), labels = files.map(labelOf), body = new FormData();
  const isRepeat = earlier?.text === text && earlier.labels.join("/") === labels.join("/");
  const key = isRepeat ? earlier.key : crypto.randomUUID(), sent = { key, text, labels, draft };
  body.append("key", key);
  body.append("text", text);
  for (const file of files) body.append("files", file);
  keepDraft(SENT, sent);
  isSending = true;
  loads += 1; // a look at the conversation that is under way would be older than this
  showProblem("");
  composer.focus(); // a button that was pressed goes, and the next words would be taken for shortcuts
  show({ turns, working: { text, step: files.length ? "Sending" : "Thinking" } }, { toEnd: true });
  try {
    for await (const [kind, data] of stream("conversation", { body })) {
      if (kind === "progress" && working.step === "Stopping") stop(); // the first may have come before the message
      else if (kind === "progress") show({ turns, working: { text, step: data.text } });
      if (kind === "error") throw Object.assign(new Error(data.error), { code: data.code });
      if (kind === "conversation") {
        keepDraft(SENT, null);
        show(data);
        return true;
      }
    }
    throw new Error();
  } catch (error) {
    keepDraft(SENT, { ...sent, fate: error.code ? LOST : GIVEN_BACK }); // after a cut, only the server can tell
    show({ turns, working: null });
    showProblem(error.code ? error.message : CUT_OFF);
    return false;
  } finally {
    isSending = false;
    dispatchEvent(new Event("acted"));
  }
}

function stop() {
  show({ turns, working: { ...working, step: "Stopping" } });
  post("conversation/stop").catch((error) => showProblem(error.message));
}

/** Tell of a reminder, a result or an answer that comes while another view is open. */
async function announceMessages() {
  const last = (await get("conversation").catch(() => null))?.turns.findLast((turn) => turn.by_loom)?.id;
  if (last && lastSeen !== undefined && last !== lastSeen) toast(el("a", { href: addressOf("ask") }, "Loom has a message for you."));
  lastSeen = last ?? lastSeen ?? "";
}

function showProblem(text) {
  fill(problem, text && notice(text, "bad")).hidden = !text;
}

async function refresh() {
  clearTimeout(lookAgain);
  if (isSending) return;
  const sent = draftOf(SENT), load = ++loads;
  try {
    const conversation = await get(sent ? `conversation?key=${part(sent.key)}` : "conversation");
    if (load !== loads) return;
    if (sent) settle(sent, conversation);
    questions.refresh();
    show(conversation);
    if (working) lookAgain = setTimeout(refresh, LOOK_AGAIN_MS);
  } catch (error) {
    if (!turns) fill(find("#turns"), failure(error, refresh));
  }
}

/** Find out what became of a message whose reply this page did not get, as after a reload. */
function settle(sent, { working, has_reply }) {
  const fate = has_reply || working?.key === sent.key ? ARRIVED : LOST, isFromBox = sent.draft === IN_BOX;
  keepDraft(SENT, has_reply ? null : { ...sent, fate });
  if (has_reply && sent.draft && !isFromBox) keepDraft(sent.draft, null); // a reply stays in its field until then
  if (fate === sent.fate) return;
  if (fate === ARRIVED) {
    if (isFromBox) composer.takeBack(sent);
    showProblem("");
  } else {
    if (isFromBox && sent.fate !== GIVEN_BACK) composer.giveBack(sent.text);
    showProblem(composer.hasFiles(sent.labels) ? CUT_OFF : `${CUT_OFF} Add your files again first.`);
  }
}

function show(conversation, { toEnd = false } = {}) {
  const follows = toEnd || !turns || isAtEnd(), last = turns?.at(-1)?.id;
  ({ turns, working } = conversation);
  if (here().view === "ask") lastSeen = turns?.findLast((turn) => turn.by_loom)?.id ?? "";
  const before = nodes, drawn = [];
  nodes = new Map();
  // A turn keeps its element, so that a selection or a click in it outlives a refresh.
  const kept = (data, draw) => {
    const version = JSON.stringify(data);
    drawn.push(nodes.set(version, before.get(version) ?? draw()).get(version));
  };
  (turns ?? []).forEach(({ is_remembered, ...turn }, at) => {
    if (at > 0 && is_remembered && !turns[at - 1].is_remembered) kept("rule", () => el("p.forgotten", "A follow-up draws on the turns below this line."));
    kept(turn, () => turnOf(turn));
  });
  if (working) {
    if (working.text) kept(["working", working.text], () => el("article.turn.own", ownWords(working.text)));
    kept(["step", working.step], () => busy(`${working.step}…`));
  } else if (turns?.length) {
    const hasBuilder = state?.workers?.includes("builder");
    kept(["after", turns.at(-1), hasBuilder], () => afterReply(turns, { say, hasBuilder }));
  } else {
    kept("blank", () => blank("chat", "Ask your vault", "Or send a thought, something to do, or a file. Where your notes do not say, Loom tells you so, and files the gap."));
  }
  replaceChanged(find("#turns"), drawn);
  composer.showWorking(Boolean(working));
  find("#afresh").disabled = Boolean(working) || !turns?.length;
  if (follows) scrollToEnd({ isNew: !toEnd && last !== turns?.at(-1)?.id });
}

const isAtEnd = () => scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < NEAR_THE_END;

function replaceChanged(parent, children) {
  for (const child of [...parent.children]) if (!children.includes(child)) child.remove();
  children.forEach((child, at) => parent.children[at] === child || parent.insertBefore(child, parent.children[at] ?? null));
}

/** A new reply that is taller than the screen is shown from its start. */
function scrollToEnd({ isNew }) {
  const reply = [...scroller.querySelectorAll(".turn")].at(-1);
  scroller.scrollTop = isNew && reply ? reply.offsetTop - NEAR_THE_END : scroller.scrollHeight;
}

find("#afresh").onclick = () => say("/new");
fill(find("#turns"), loading());
let scrolled = 0, wasAtEnd = false;
scroller.onscroll = () => ([scrolled, wasAtEnd] = [scroller.scrollTop, isAtEnd()]);
new ResizeObserver(() => wasAtEnd && scrollToEnd({ isNew: false })).observe(scroller); // the box or a keyboard takes room

export const ask = {
  refresh,

  show() {
    scroller.scrollTop = scrolled; // a hidden element loses its place
    composer.focus();
    refresh();
  },

  learn(fresh) {
    state = fresh;
    if (here().view !== "ask") announceMessages();
    else if (turns) show({ turns, working });
  },
};
