// A note's properties and text, with its links, embeds and formulas made live.
import { get, part } from "../api.js";
import { el, notice } from "../dom.js";
import { embeddedFile, isBase, isEmbeddable, picture } from "./files.js";
import { addressAt, connectFootnotes, connectLinks, destinations, fileName, labelOf, nameOf, pageIn, sizedLabel } from "./links.js";
import { renderedNote } from "./markdown.js";
import { Marker } from "./marker.js";
import { typeset } from "./math.js";
import { baseTable } from "./table.js";

const DEEPEST = 4, MOST_EMBEDS = 200; // any further embed is a link
const LONG = 200, MOST_ELEMENTS = 20_000; // so is a long one, once they hold this many elements in all
const HEADINGS = "h2, h3, h4, h5, h6";
const INLINE_PICTURE = /^data:image\/(?:png|jpeg|gif|webp);base64,/i;

export const fetchNote = (path) => get(`note?path=${part(path)}`);

/** A marker that knows which lines are Loom's. */
export function markerFor(note) {
  const marker = new Marker(note.markdown);
  for (const [first, last] of note.written_by_loom ? [] : note.looms_lines) marker.markLines(first, last, "looms");
  return marker;
}

const loomsName = () => el("span.looms-name", "Loom");

/** Render a note that is all Loom's with a line that says so. */
export function framed(note, content) {
  if (!note.written_by_loom) return content;
  return el("div.by-loom", el("p.by-loom-line", loomsName(), "Loom wrote this note, so it is never evidence."), content);
}

// A link may leave out a heading's punctuation, or join its words with hyphens.
const plain = (text) => text.normalize("NFC").toLowerCase().replace(/[^\p{L}\p{N}]/gu, "") || text.trim();

/** The elements of a `Heading#Subheading` or a `^block`, or none. */
export function partAt(root, anchor) {
  if (anchor.startsWith("^")) {
    return [...root.querySelectorAll("[data-block]")].filter((block) => block.dataset.block === anchor.slice(1).toLowerCase()).slice(0, 1);
  }
  const headings = [...root.querySelectorAll(HEADINGS)];
  const wordsOf = (heading) => plain(heading.textContent.slice(heading.querySelector(".looms-name")?.textContent.length));
  let at = -1;
  for (const name of anchor.split("#")) {
    at = headings.findIndex((heading, index) => index > at && wordsOf(heading) === plain(name));
    if (at < 0) return [];
  }
  const section = [headings[at]], endsIt = (node) => node.matches(".footnotes") || (node.matches(HEADINGS) && node.tagName <= section[0].tagName);
  for (let next = section[0].nextElementSibling; next && !endsIt(next); next = next.nextElementSibling) section.push(next);
  return section;
}

/** Make a rendered note live. It resolves once all that the note embeds is there. */
export function enliven(root, note, within = { chain: [`${note.path}#`], shared: { left: MOST_EMBEDS, elements: 0, notes: new Map() } }) {
  const destinationOf = destinations(note), waiting = [typeset(root)];
  const embeds = Array.from(root.querySelectorAll("a[data-embed]"), (link) => [link, destinationOf(link), sizedLabel(link)]);
  connectLinks(root, destinationOf);
  connectFootnotes(root);
  for (const [link, destination, options] of embeds) {
    const shown = embedded(destination, options, note, within);
    waiting.push(shown.then((node) => node && link.replaceWith(node), (error) => link.after(" ", el("small", error.message))));
  }
  return Promise.all(waiting);
}

async function embedded({ web, path, anchor }, options, note, within) {
  if (web && INLINE_PICTURE.test(web)) return Object.assign(picture(options.label, options), { src: web });
  if (!path || within.shared.left-- <= 0) return null;
  if (isEmbeddable(path)) return embeddedFile(path, { ...options, page: pageIn(anchor) });
  if (isBase(path)) return boxed(path, anchor, await baseTable(path, anchor, note.path));
  const place = `${path}#${anchor}`;
  if (!/\.md$/i.test(path) || within.chain.includes(place) || within.chain.length > DEEPEST) return null;
  return embeddedNote(path, anchor, { ...within, chain: [...within.chain, place] });
}

async function embeddedNote(path, anchor, within) {
  const { notes } = within.shared;
  if (!notes.has(path)) notes.set(path, fetchNote(path).then((note) => [note, note.why || renderedNote(note, markerFor(note))]));
  const [note, whole] = await notes.get(path);
  if (note.why) throw new Error(note.why);
  const parts = anchor ? partAt(whole, anchor) : [...whole.childNodes];
  if (anchor && !parts.length) throw new Error(`${note.title} has no such ${anchor.startsWith("^") ? "block" : "heading"}.`);
  const size = parts.reduce((sum, node) => sum + 1 + (node.querySelectorAll?.("*").length ?? 0), 0);
  if (size > LONG && within.shared.elements > MOST_ELEMENTS) return null;
  within.shared.elements += size;
  const copies = parts.map((node) => node.cloneNode(true));
  const content = el("div.markdown", copies[0]?.tagName === "LI" ? el("ul", copies) : copies);
  if (content.children.length > 1) content.querySelector(":scope > .properties")?.remove();
  const firstOfLooms = content.querySelector(".looms-name, .looms");
  if (firstOfLooms?.matches(".looms")) firstOfLooms.before(loomsName()); // its label is outside this part
  await enliven(content, note, within);
  return boxed(path, anchor, framed(note, content));
}

function boxed(path, anchor, content) {
  const label = labelOf(`${nameOf(fileName(path))}#${anchor}`);
  return el("div.embedded", el("a.embedded-name", { href: addressAt(path, anchor) }, label), content);
}

export function remarkOn(note, content) {
  if (note.kind === "canvas") return notice("This is a canvas. These are the words on its cards.", "plain");
  return !content.hasChildNodes() && el("p.soft", "This note is empty.");
}
