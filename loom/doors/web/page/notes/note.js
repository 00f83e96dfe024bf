// A note or another file, at full size, opened at a quote, a line, a heading or a page.
import { addressOf, carried, goBack } from "../address.js";
import { busy, button, el, fill, find, icon, loader, notice } from "../dom.js";
import { enliven, fetchNote, framed, markerFor, partAt, remarkOn } from "./body.js";
import { download, preview } from "./files.js";
import { reveal, unfold } from "./links.js";
import { renderedNote, renderedQuote } from "./markdown.js";
import { ScrollMemory } from "./scroll.js";

const MOST_REMEMBERED = 30;
const root = find("#note-view"), content = el("article.reading"), tools = el("div.actions");
const scroll = new ScrollMemory(root), inCards = new Map();
let address;

const close = () => goBack(addressOf("ask"));
const load = loader(content, () => fetchNote(address.id), draw);

fill(root, el("div.reading-bar", button(".quiet", [icon("back"), "Back"], close), tools), content);

function draw(shown) {
  const folder = shown.path.split("/").slice(0, -1).join(" / ");
  const header = el("header", folder && el("p.meta", folder), el("h1", shown.title));
  fill(tools, el("a.button", { href: shown.obsidian }, "Open in Obsidian"));
  if (shown.kind === "unshown") fill(content, header, notice(shown.why, "plain"));
  else if (shown.kind === "file") drawFile(shown, header);
  else drawNote(shown, header);
}

async function drawFile(file, header) {
  const place = el("div.markdown", busy("Loading…"));
  const onTurn = (page) => {
    if (place.isConnected && !root.hidden) history.replaceState(history.state, "", addressOf("note", address.id, { page: page > 1 && page }));
  };
  fill(content, header, place, download(file.path));
  const page = address.query.page ?? address.id.match(/#page=(\d+)$/)?.[1];
  fill(place, await preview(file, { page, onTurn, view: aimOf(file).anchor }).catch((error) => notice(error.message, "bad")));
}

function drawNote(shown, header) {
  const marker = markerFor(shown), aim = aimOf(shown), quote = carried()?.quote?.trim();
  const quotedLine = quote && marker.markQuote(quote, aim.line);
  if (aim.line && !quote) marker.markLines(aim.line, aim.line, "quoted");
  const body = renderedNote(shown, marker), marks = [...body.querySelectorAll(".quoted")];
  let block, warning;
  if (quote && !quotedLine) warning = ["This quote is no longer in the note: ", el("q", renderedQuote(quote))];
  else if (quote && !marks.length) warning = ["The quote is in the note's source, in a part that is not shown: ", el("q", quote)];
  else if (!quote && aim.line > marker.starts.length) warning = `The note has no line ${aim.line} any more.`;
  else if (!quote && aim.line) block = blockAt(body, aim.line);
  else if (!quote && aim.anchor) {
    [block] = partAt(body, aim.anchor);
    if (!block) warning = `The note has no ${aim.anchor.startsWith("^") ? "block" : "heading"} “${aim.anchor}”.`;
  }
  block?.classList.add("aimed");
  fill(content, header, warning && el("p.notice", { "data-tone": "warn", role: "status" }, warning), remarkOn(shown, body), framed(shown, body));
  marks.forEach(unfold);
  scroll.settle(enliven(body, shown), () => {
    if (marks.length) reveal(marks[0], heightOf(marks) < root.clientHeight / 2 ? "center" : "start");
    else if (block) reveal(block, "start");
  });
}

const heightOf = (marks) => marks.at(-1).getBoundingClientRect().bottom - marks[0].getBoundingClientRect().top;

/** The address may be a link's target, with its own #heading. */
function aimOf(shown) {
  const { line, heading, block } = address.query;
  const inTarget = shown.path.includes("#") ? "" : address.id.split("#").slice(1).join("#");
  return { line: /^[1-9]\d*$/.test(line) ? Number(line) : undefined, anchor: block ? `^${block}` : heading || inTarget };
}

/** The innermost of the blocks that start last, up to a line. */
function blockAt(body, line) {
  const started = [...body.querySelectorAll("[data-line]")].filter((block) => block.dataset.line <= line);
  return started.sort((one, other) => one.dataset.line - other.dataset.line).at(-1);
}

export const note = {
  show(given) {
    address = given;
    scroll.begin();
    fill(tools);
    load({ afresh: true });
  },
  refresh: () => load(),
  close,
};

/** A note within a card, given its `path` and `text`. The last rendering stands in while the note is fetched. */
export function noteBody({ path, text }) {
  const place = el("div.note-body", busy("Loading…")), key = `${path}\n${text}`;
  const show = (shown) => {
    if (shown.markdown === undefined) return fill(place, notice(shown.why ?? "This file is not a note.", "plain"));
    const body = renderedNote(shown, markerFor(shown));
    fill(place, remarkOn(shown, body), framed(shown, body));
    enliven(body, shown);
  };
  const known = inCards.get(key);
  if (known) show(known);
  fetchNote(path).then((shown) => {
    if (inCards.size >= MOST_REMEMBERED) inCards.clear();
    inCards.set(key, shown);
    if (JSON.stringify(shown) !== JSON.stringify(known)) show(shown);
  }, (error) => fill(place, notice(error.message, "bad")));
  return place;
}
