// The HTML that someone typed, written anew with only harmless tags and no id, class or style.
// This comes before the sanitiser, which cannot tell the page's own classes from a stranger's.
import { escaped } from "./marker.js";

export const KEPT_TAGS = `a abbr b blockquote br caption center cite code dd del details dfn div dl dt em figcaption figure
  h2 h3 h4 h5 h6 hr i ins kbd li mark ol p pre q rp rt ruby s samp small span strike strong sub summary sup
  table tbody td tfoot th thead tr u ul var`.split(/\s+/);
export const KEPT_ATTRIBUTES = ["align", "colspan", "dir", "open", "rowspan", "start", "title"];
const MOST_SPANNED = 30; // a browser lays out every cell that is spanned
const EMBEDDING = ["audio", "embed", "iframe", "img", "object", "source", "video"];
const UNSHOWN = /<!--[^]*?(?:-->|$)|<(script|style|svg)\b[^]*?(?:<\/\1\s*>|$)|<!doctype[^<>]*>/;
const TAG = /<(?<slash>\/?)(?<name>[a-z][a-z0-9]*)(?<rest>[\s/](?:"[^"]*"|'[^']*'|[^<>"'])*)?>/;
const MARKUP = new RegExp(`${UNSHOWN.source}|${TAG.source}`, "gi");
const ATTRIBUTE = /([\w-]+)(?:\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s"']+)))?/g;

/** `decode` reads entities such as `&amp;`. */
export function safeHtml(html, marker, decode) {
  const text = (typed) => (typed.trim() ? marker.text(decode(typed)) : typed);
  let written = "", at = 0;
  for (const found of html.matchAll(MARKUP)) {
    const name = found.groups.name?.toLowerCase();
    if (name && document.createElement(name) instanceof HTMLUnknownElement) continue; // such as the T of Vec<T>
    written += text(html.slice(at, found.index));
    marker.whole(found[0], "");
    if (name) written += found.groups.slash ? closing(name) : opening(name, attributesIn(found.groups.rest ?? "", decode));
    at = found.index + found[0].length;
  }
  return written + text(html.slice(at));
}

/** The note's title is the page's one h1. */
export const lowered = (tag) => tag.replace(/^h([1-5])$/, (_, level) => `h${Number(level) + 1}`);

function attributesIn(written, decode) {
  const found = [...written.matchAll(ATTRIBUTE)];
  return new Map(found.map(([, name, ...values]) => [name.toLowerCase(), escaped(decode(values.find(Boolean) ?? ""))]));
}

const closing = (name) => (KEPT_TAGS.includes(lowered(name)) ? `</${lowered(name)}>` : "");

function opening(name, given) {
  if (EMBEDDING.includes(name)) {
    const source = given.get("src") ?? given.get("data"), label = [given.get("alt"), given.get("width")].filter(Boolean);
    return source ? `<a data-embed data-href="${source}">${label.join("|")}</a>` : "";
  }
  if (!KEPT_TAGS.includes(lowered(name))) return "";
  for (const span of ["colspan", "rowspan"]) {
    if (given.has(span)) given.set(span, Math.min(parseInt(given.get(span)) || 1, MOST_SPANNED));
  }
  const kept = KEPT_ATTRIBUTES.filter((each) => given.has(each)).map((each) => ` ${each}="${given.get(each)}"`);
  if (name === "a" && given.has("href")) kept.push(` data-href="${given.get("href")}"`);
  return `<${lowered(name)}${kept.join("")}>`;
}
