// What Obsidian adds to Markdown, as rules for markdown-it. The patterns follow those in loom/vault.

const WITHHELD = "[private]";
const INLINE = [
  { type: "wikilink", starts: "![", pattern: /!?\[\[((?:[^[\]\n]|\[[^[\]\n]*\]){1,1000})\]\]/y },
  { type: "withheld", starts: "![", pattern: /!?(\[private\])/y },
  { type: "math", starts: "$", pattern: /\$\$([^]{1,10000}?)\$\$|\$(?![\s$])((?:[^$\\\n]|\\.){1,1000})(?<!\s)\$(?!\d)/y },
  { type: "tag", starts: "#", pattern: /(?<!\S)(#(?!\d+(?![\p{L}\p{N}_/-]))[^\s!-,.:-@[-^`{-~\u2000-\u200c\u200e-\u206f\u2e00-\u2e7f]+)/uy },
];
const CALLOUT = /^\[!([^\]\n|]+)[^\]\n]*\]([+-]?)[ \t]*(.*)\n?/;
const CHECKBOX = /^\[(.)\](?:[ \t]+|$)/u;
const BLOCK_ID = /(?<!\S)\^([A-Za-z0-9-]+)$/;

/** Links alone, as in a property. */
export function wikilinks(parser) {
  INLINE.slice(0, 2).forEach((rule) => addInline(parser, rule));
}

export function obsidian(parser) {
  INLINE.forEach((rule) => addInline(parser, rule));
  parser.block.ruler.before("table", "math_block", mathBlock, { alt: ["paragraph"] });
  parser.core.ruler.after("block", "obsidian_blocks", (state) => {
    state.tokens = state.tokens.flatMap((token, at) => withCalloutTitle(state, token, at));
    takeCheckboxes(state.tokens);
    takeBlockIds(state.tokens);
  });
  parser.core.ruler.before("footnote_tail", "indented_footnotes", liftIndentedFootnotes);
  parser.core.ruler.before("footnote_tail", "unused_footnotes", keepUnusedFootnotes);
  // "[[Diary]]: words" arrives as "[private]: words", which must not pass for the definition of a link.
  const reference = parser.block.ruler.__rules__.find((rule) => rule.name === "reference").fn;
  parser.block.ruler.at("reference", (state, line, ...rest) => !lineOf(state, line).startsWith(WITHHELD) && reference(state, line, ...rest));
}

function addInline(parser, { type, starts, pattern }) {
  parser.inline.ruler.before("link", type, (state, silent) => {
    if (!starts.includes(state.src[state.pos])) return false;
    pattern.lastIndex = state.pos;
    const found = pattern.exec(state.src);
    if (!found || pattern.lastIndex > state.posMax) return false;
    if (!silent) Object.assign(state.push(type, "", 0), { markup: found[0], content: found[1] ?? found[2] });
    state.pos += found[0].length;
    return true;
  });
}

const lineOf = (state, line) => state.src.slice(state.bMarks[line] + state.tShift[line], state.eMarks[line]).trimEnd();
const countOfFences = (text) => text.split("$$").length - 1;

/** A formula on lines of its own, which may be blank or look like a list. */
function mathBlock(state, first, end, silent) {
  const opening = lineOf(state, first);
  if (!opening.startsWith("$$") || countOfFences(opening) > 1 || state.sCount[first] - state.blkIndent >= 4) return false;
  let last = first + 1;
  while (last < end && !lineOf(state, last).includes("$$")) last++;
  if (last >= end || !lineOf(state, last).endsWith("$$") || countOfFences(lineOf(state, last)) > 1) return false;
  if (silent) return countOfFences(state.getLines(state.line, first, 0, false)) % 2 === 0; // or it closes an earlier one
  const markup = state.getLines(first, last + 1, state.blkIndent, false).trim();
  Object.assign(state.push("math_block", "", 0), { markup, content: markup.slice(2, -2), map: [first, last + 1] });
  state.line = last + 1;
  return true;
}

/** Turn a quote that opens with `[!type]` into a callout, and take its title out of its first paragraph. */
function withCalloutTitle(state, open, at) {
  const { tokens, Token } = state, [paragraph, inline] = [tokens[at + 1], tokens[at + 2]];
  const found = open.type === "blockquote_open" && paragraph.type === "paragraph_open" && CALLOUT.exec(inline.content);
  if (!found) return open;
  const [written, kind, fold, words] = found, [first, end] = inline.map;
  let close = at + 1;
  while (tokens[close].level > open.level) close++;
  open.tag = tokens[close].tag = fold ? "details" : "div";
  open.attrs = [["class", "callout"], ["data-callout", kind.trim().toLowerCase()]];
  if (fold === "+") open.attrSet("open", "");
  inline.content = inline.content.slice(written.length);
  inline.map = paragraph.map = [first + 1, end];
  paragraph.hidden = tokens[at + 3].hidden = !inline.content;
  const tag = fold ? "summary" : "div", map = [first, first + 1];
  const title = words ? { type: "inline", content: words, children: [] } : { type: "callout_kind", content: kind };
  return [
    open,
    Object.assign(new Token("callout_title_open", tag, 1), { attrs: [["class", "callout-title"]], map }),
    Object.assign(new Token("", "", 0), title, { map }),
    new Token("callout_title_close", tag, -1),
  ];
}

function takeCheckboxes(tokens) {
  tokens.forEach((token, at) => {
    const found = token.type === "inline" && tokens[at - 2]?.type === "list_item_open" && CHECKBOX.exec(token.content);
    if (!found) return;
    token.content = token.content.slice(found[0].length);
    token.meta = { checkbox: found[1] };
    tokens[at - 2].attrSet("class", "task");
  });
}

/** An id ends its paragraph or list item, or stands alone after its block. */
function takeBlockIds(tokens) {
  tokens.forEach((token, at) => {
    const found = token.type === "inline" && BLOCK_ID.exec(token.content), open = tokens[at - 1];
    if (!found) return;
    token.content = token.content.slice(0, found.index).trimEnd();
    let owner = tokens[at - 2]?.type === "list_item_open" ? tokens[at - 2] : open;
    if (!token.content && owner.type === "paragraph_open") {
      let before = at - 2;
      while (before >= 0 && (tokens[before].level > open.level || tokens[before].nesting < 0)) before--;
      owner = tokens[before] ?? open;
      open.hidden = tokens[at + 1].hidden = owner !== open;
    }
    owner.attrSet("data-block", found[1].toLowerCase());
  });
}

/** A formatter may indent one footnote under another, and the plugin would then lose the outer one. */
function liftIndentedFootnotes(state) {
  let isOpen = false;
  state.tokens = state.tokens.flatMap((token) => {
    if (!token.type.startsWith("footnote_reference")) return token;
    const ending = isOpen ? [new state.Token("footnote_reference_close", "", -1)] : [];
    isOpen = token.nesting > 0;
    return isOpen ? [...ending, token] : ending;
  });
}

/** A footnote that nothing refers to is still a part of the note, and may be quoted. */
function keepUnusedFootnotes({ env: { footnotes } }) {
  for (const [key, id] of Object.entries(footnotes?.refs ?? {})) {
    if (id < 0) (footnotes.list ??= []).push({ label: key.slice(1), count: 0 });
  }
}
