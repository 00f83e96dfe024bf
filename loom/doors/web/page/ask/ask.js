// Ask: a question, the steps taken, and then the answer with its quotes.
import { get, part, stream } from "../api.js";
import { blank, busy, el, fill, find, notice } from "../dom.js";
import { noteLink } from "../notes/links.js";
const noteBehind = (label, path) => noteLink({ path }, label);

const MOST_REMEMBERED = 6;
const earlier = [];

function quote({ path, heading, line, quote }) {
  const place = [...new Set([path.replace(/\.md$/, ""), heading])].filter(Boolean).join(" › ");
  return el("div.quote", el("blockquote.prose", quote), noteBehind(line ? `${place} · line ${line}` : place, path));
}

const rowOf = ([path, line, text]) => el("div", el("p.prose", text), noteBehind(`${path.replace(/\.md$/, "")} · line ${line}`, path));

/** A figure that a query gave. Its rows are fetched when it is opened. */
function figure({ id, summary, rests_on }) {
  const rows = el("div", busy("Loading…"));
  const ontoggle = () => get(`rows/${part(id)}`).then(
    (cited) => fill(rows, cited.rows.map(rowOf)),
    (error) => fill(rows, error.message));
  const behind = rests_on > 0 && el("details", { ontoggle }, el("summary", "Show the rows"), rows);
  return el("div.quote", el("blockquote.prose", summary), behind);
}

const withBold = (text) => text.split(/(?<![\w*])\*\*(\S.*?)\*\*(?![\w*])/).map((words, at) => (at % 2 ? el("strong", words) : words));

const answered = (reply) => [
  reply.notice && notice(reply.notice, "plain"),
  reply.status === "gap" ? notice(reply.answer || "Your notes do not say.", "warn") : reply.answer && el("p.prose.answer", withBold(reply.answer)),
  reply.citations.length + reply.queries.length > 0 && el("h3", reply.status === "passages" ? "Closest passages" : "From your notes"),
  reply.citations.map(quote),
  reply.queries.map(figure),
];

async function put(question, exchange) {
  const show = (...content) => fill(exchange, el("h2", question), content);
  show(busy("Looking in your notes…"));
  try {
    for await (const [kind, data] of stream("ai/chat", { body: { question, history: earlier.slice(-MOST_REMEMBERED) } })) {
      if (kind === "progress") show(busy(data.text));
      if (kind === "error") throw new Error(data.error);
      if (kind === "answer") {
        if (data.status === "answered") earlier.push({ question, answer: data.answer });
        return show(answered(data));
      }
    }
    throw new Error("The server stopped before it had answered.");
  } catch (error) {
    show(notice(error.message, "bad"));
    find("#question").value ||= question;
  }
}

find("#asking").onsubmit = (event) => {
  event.preventDefault();
  const question = find("#question").value.trim(), exchange = el("article.exchange");
  if (!question) return;
  event.target.reset();
  find("#exchanges > .blank")?.remove();
  find("#exchanges").prepend(exchange);
  put(question, exchange);
};
fill(find("#exchanges"), blank("search", "Ask your vault", "Or send a thought, or something to do. Where your notes do not say, Loom tells you so, and files the gap."));

export const ask = { show: () => find("#question").focus() };
