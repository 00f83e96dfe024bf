// Other people's text, laid out for reading.
import { el } from "./dom.js";
import { MarkdownIt } from "./vendor/markdown.js";

const { linkify } = new MarkdownIt();
const UNPRINTABLE = /([\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u200b\u202a-\u202e\u2060-\u2069\ufeff])/;

export const words = (name) => String(name).replaceAll("_", " ").replace(/^./, (first) => first.toUpperCase());

export function asText(value) {
  if (Array.isArray(value)) return value.map(asText).join(", ");
  return typeof value === "object" ? (value ? JSON.stringify(value) : "") : String(value ?? "");
}

/** Characters that would hide or reorder what is about to be approved are spelled out. */
export const literal = (text) =>
  text.split(UNPRINTABLE).map((piece, index) =>
    index % 2 ? el("span.unprintable", `U+${piece.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}`) : piece);

/** Only an http(s) address becomes a link, and its text is the address itself. */
export function linked(value) {
  const text = asText(value), pieces = [];
  let at = 0;
  // Slack writes <address|label>. Neither the bar nor a character that cannot be seen is a part of an address.
  for (const { index, lastIndex, raw } of linkify.match(text.replace(/[|`\p{C}]/gu, (each) => " ".repeat(each.length))) ?? []) {
    if (!/^https?:\/\//i.test(raw)) continue;
    pieces.push(literal(text.slice(at, index)), el("a", { href: raw, target: "_blank", rel: "noopener noreferrer" }, raw));
    at = lastIndex;
  }
  return [...pieces, literal(text.slice(at))];
}

export const prose = (text) => el("div.prose", linked(text));
export const longProse = (text) => el("div.prose.long", { tabindex: 0 }, linked(text));

export function fields(pairs) {
  const filled = pairs.filter(([, value]) => asText(value));
  return filled.length > 0 && el("dl.fields", filled.map(([name, value]) => [el("dt", words(name)), el("dd", linked(value))]));
}
