// What is shown of the conversation's turns.
import { button, chip, el, fill, notice, withCommands } from "../dom.js";
import { fileName, nameOf, noteLink } from "../notes/links.js";
import { rendered, renderedQuote } from "../notes/markdown.js";
import { figure } from "../notes/rows.js";
import { linked, literal } from "../text.js";
import { when } from "../time.js";

const WITHHELD = "This turn is private, or rests on a private note. It is shown only in Obsidian and the terminal.";
const CITED = /\[\d\d?[\],]/;

const compact = (quote) => quote.replace(/^(?:> ?)+/gm, "").replace(/\n\s*\n/g, "\n");

export const ownWords = (text) => el("p.prose", linked(text));

export function turnOf(turn) {
  if (turn.text === null) return el(`article.turn${turn.by_loom ? "" : ".own"}`, el("p.soft", WITHHELD));
  if (!turn.by_loom) return el("article.turn.own", ownWords(turn.text));
  return el("article.turn",
    el("p.meta", el("strong", "Loom"), when(turn.time)),
    turn.notices?.map((text) => notice(text, "plain")),
    turn.parts?.map(partOf) ?? replyOf(turn.text),
    turn.file && opening({ path: turn.file }, `Open ${fileName(turn.file)}`));
}

function opening(file, label) {
  const link = noteLink(file, el("span.clip", label));
  link.className = "button";
  return el("p", link);
}

/** A block of code may be a payload that the next message approves. */
function replyOf(text) {
  const reply = rendered(text);
  for (const block of reply.querySelectorAll("pre code")) fill(block, literal(block.textContent));
  return reply;
}

function partOf(part) {
  if (!part.status) return replyOf(part.text);
  if (part.status === "gap") return notice(part.complaint ? `${part.answer} A gap is filed, and the answer comes here once it is closed.` : part.answer, "warn");
  if (part.sentence) {
    const [before, words, after] = part.sentence; // a note's own words, which are no Markdown here
    return quoteOf(part.citations[0], { shown: [before, el("strong", words), after] });
  }
  const isNumbered = part.status === "answered" && CITED.test(part.answer);
  return [
    part.status === "passages" ? el("p", part.answer) : el("div.answer", rendered(part.answer)),
    part.status === "draft" && el("p.meta", chip("Written by Loom", "accent"), "It is not saved or sent."),
    part.queries.map(figure),
    part.citations.map((citation, at) => quoteOf(citation, { number: isNumbered && at + 1 })),
  ];
}

function quoteOf(citation, { number, shown }) {
  const { path, heading, quote, by_loom, pdf_page } = citation;
  const place = [...new Set([nameOf(path), heading])].filter(Boolean).join(" › ");
  const link = noteLink(citation,
    el("blockquote", shown ?? (quote ? renderedQuote(compact(quote)) : "This note is empty.")),
    el("span.meta", number && `[${number}]`, el("span.place", place), by_loom && chip("Written by Loom", "accent")));
  link.classList.add("quote");
  return [link, pdf_page && opening({ pdf_page }, `See ${heading.toLowerCase()} of the PDF`)];
}

/** What may be done about the last reply. Each button sends what could be typed. */
export function afterReply(turns, { say, hasBuilder }) {
  const [asked, reply] = [turns.at(-2), turns.at(-1)], parts = reply.parts ?? [];
  const has = (status) => parts.some((part) => part.status === status);
  const offer = (label, text) => button("", label, () => say(text));
  const isOnlyAsked = parts.length === 1 && !has("draft") && asked?.text && !asked.text.startsWith("/");
  const waitsForBuilder = parts.some((part) => part.complaint) || /^\/(gap|answer \S+ )/.test(asked?.text ?? "");
  return el("div.after",
    waitsForBuilder && !hasBuilder && el("small", withCommands("No worker is running to close gaps. `loom up` starts them.")),
    el("div.actions",
      waitsForBuilder && !hasBuilder && offer("Work on gaps now", "/build"),
      (has("passages") || has("answered")) && offer("Not what I needed", "/gap"),
      has("draft") && offer("Save the draft", "save that"),
      (isOnlyAsked || (reply.is_stopped && !reply.can_undo)) && offer("Save my words as a thought", "/save"),
      reply.can_undo && offer("Undo", "undo that")));
}
