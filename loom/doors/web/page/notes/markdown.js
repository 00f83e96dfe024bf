// Markdown as elements. This is the only place where text becomes markup, and all of it passes the sanitiser.
// What comes out has no address in it: links.js and body.js decide what a link or an embed may lead to.
import { el } from "../dom.js";
import { words } from "../text.js";
import { DOMPurify, MarkdownIt, footnotes, highlights } from "../vendor/markdown.js";
import { connectFootnotes, connectLinks, labelOf } from "./links.js";
import { Marker, escaped } from "./marker.js";
import { typeset } from "./math.js";
import { KEPT_ATTRIBUTES, KEPT_TAGS, lowered, safeHtml } from "./raw-html.js";
import { obsidian, wikilinks } from "./syntax.js";

const ALLOWED = { ALLOWED_TAGS: KEPT_TAGS, ALLOWED_ATTR: [...KEPT_ATTRIBUTES, "class", "role", "tabindex"], RETURN_DOM_FRAGMENT: true };
const SMALL_TAG = /^<\/?(?:br|sub|sup|u) ?\/?>$/i;
const LINK_END = /[*_~=`\s]*\](?:\((?:[^()]|\([^()]*\))*\)|\[[^[\]]*\])?/y;

const decode = (text) => text.replace(/&#?\w+;/g, noteParser.utils.unescapeAll);
const formula = (token) => `<span class="math${token.markup.startsWith("$$") ? " display" : ""}">${escaped(token.content)}</span>`;

/** How each kind of token is written. `attributes` are those of a block, such as its line. */
const WRITERS = {
  text: (token, { marker }) => marker.text(token.content),
  text_special: (token, { marker }) => marker.whole(token.markup, escaped(token.content)),
  code_inline: (token, { marker }) => `<code>${marker.text(token.content)}</code>`,
  code_block: (token, { marker }, attributes) => `<pre tabindex="0"${attributes}><code>${marker.text(token.content)}</code></pre>`,
  fence(token, env, attributes) {
    env.marker.enter([token.map[0] + 1, token.map[1]]);
    return WRITERS.code_block(token, env, `${attributes} data-language="${escaped(token.info.trim().split(/\s/)[0])}"`);
  },
  html_block: (token, { marker }, attributes) => `<span${attributes}></span>${safeHtml(token.content, marker, decode)}`,
  html_inline: ({ content }, { marker, isNote }) => (isNote || SMALL_TAG.test(content) ? safeHtml(content, marker, decode) : escaped(content)),
  link_open: (token) => `<a data-href="${escaped(token.attrGet("href"))}">`,
  link_close(token, { marker }) {
    if (token.info !== "auto") marker.skip(LINK_END);
    return "</a>";
  },
  image(token, { marker }) {
    const alt = escaped(token.children.map((child) => child.content).join(""));
    const html = marker.whole(`![${token.content}`, `<a data-embed data-href="${escaped(token.attrGet("src"))}">${alt}</a>`);
    marker.skip(LINK_END);
    return html;
  },
  wikilink({ markup, content }, { marker }) {
    const [, target, alias = ""] = content.match(/^(.*?)(?:\\?\|(.*))?$/s), isEmbed = markup.startsWith("!");
    const label = isEmbed ? alias : alias.trim() || labelOf(target);
    return marker.whole(markup, `<a ${isEmbed ? "data-embed" : ""} data-wiki="${escaped(target)}">${escaped(label)}</a>`);
  },
  withheld: (token, { marker }) => marker.whole(token.markup, `<span class="withheld">${token.content}</span>`),
  tag: (token, { marker }) => `<span class="tag">${marker.text(token.content)}</span>`,
  math: (token, { marker }) => marker.whole(token.markup, formula(token)),
  math_block: (token, env, attributes) => `<div${attributes}>${WRITERS.math(token, env)}</div>`,
  callout_kind: (token, { marker }) => marker.whole("", escaped(words(token.content))),
  table_open: (token, env, attributes) => `<div class="wide" tabindex="0"${attributes}><table>`,
  table_close: () => "</table></div>",
  footnote_ref({ meta }, { marker }) {
    if (meta.label) marker.whole(`[^${meta.label}]`, "");
    return `<sup><a data-jump="note ${meta.id}" data-landing="mention ${meta.id} ${meta.subId ?? 0}">[${meta.id + 1}]</a></sup>`;
  },
  footnote_anchor: ({ meta }) => ` <a data-jump="mention ${meta.id} ${meta.subId}" aria-label="Back to the text">↩\ufe0e</a>`,
  footnote_open: ({ meta }) => `<li data-landing="note ${meta.id}">`,
  footnote_block_open: () => '<ol class="footnotes">',
  footnote_block_close: () => "</ol>",
};

function parserOf(preset, options) {
  const parser = new MarkdownIt(preset, { breaks: true, linkify: true, ...options }).disable("text_join");
  parser.validateLink = () => true; // `connectLinks` judges them
  parser.normalizeLinkText = (text) => text;
  for (const [type, write] of Object.entries(WRITERS)) {
    parser.renderer.rules[type] = (tokens, at, _, env) => write(tokens[at], env, parser.renderer.renderAttrs(tokens[at]));
  }
  return parser;
}

const withObsidian = (parser) => {
  const rules = { ...parser.renderer.rules };
  parser.use(footnotes).use(highlights).use(obsidian);
  Object.assign(parser.renderer.rules, rules); // the plugin's own would write ids
  return parser;
};
const noteParser = withObsidian(parserOf("default", { html: true }));
const replyParser = withObsidian(parserOf("default", { html: true })).disable("html_block");
const quoteParser = withObsidian(parserOf("default", { html: true, linkify: false })).disable("footnote_inline");
const valueParser = parserOf("zero").enable(["link", "linkify", "newline"]).use(wikilinks);

function blocks(parser, text, env) {
  const tokens = parser.parse(text, env), { renderer, options } = parser;
  return tokens.map((token, at) => {
    if (token.map) env.marker.enter(token.map, token.type === "inline" ? token.content : "");
    if (token.type === "inline") return checkbox(token) + renderer.renderInline(token.children, options, inlineEnv(token, tokens[at - 1], env));
    if (token.map) token.attrSet("data-line", token.map[0] + 1);
    if (token.attrGet("style")) token.attrs = [["align", token.attrGet("style").replace("text-align:", "")]];
    token.tag = lowered(token.tag);
    return renderer.rules[token.type]?.(tokens, at, options, env) ?? renderer.renderToken(tokens, at, options);
  }).join("");
}

/** A footnote that is written in the midst of the text has no line, so it is looked for. */
function inlineEnv(inline, parent, env) {
  if (inline.map || parent.type !== "paragraph_open") return env;
  const line = env.marker.lineAt(env.marker.source.indexOf(`^[${inline.content}`));
  env.marker.enter([line, line + inline.content.split("\n").length], inline.content);
  return env;
}

function checkbox({ meta }) {
  if (!meta?.checkbox) return "";
  const isDone = meta.checkbox !== " ", sign = /x/i.test(meta.checkbox) ? "✓" : meta.checkbox.trim();
  return `<span class="checkbox" role="checkbox" aria-readonly="true" aria-checked="${isDone}" aria-label="Task">${escaped(sign)}</span>`;
}

function propertyRow({ key, values, lines: [first, last] }, env) {
  env.marker.enter([first - 1, last]);
  const name = env.marker.text(key), kind = /^tags?$/i.test(key) ? "tag" : "value";
  const shown = values.map((value) => `<span class="${kind}">${valueParser.renderInline(value, env)}</span>`);
  return `<tr data-line="${first}"><th>${name}</th><td>${shown.join(" ")}</td></tr>`;
}

const sanitised = (html) => DOMPurify.sanitize(html, ALLOWED);

/** A note as /api/note gives it, with the marker's stretches marked. Its links, embeds and formulas are not live yet. */
export function renderedNote({ markdown, body_line, properties }, marker) {
  const rows = properties.map((each) => propertyRow(each, { marker })).join("");
  const body = "\n".repeat(body_line - 1) + (body_line > marker.starts.length ? "" : markdown.slice(marker.starts[body_line - 1]));
  const table = rows && `<table class="properties" aria-label="Properties">${rows}</table>`;
  return el("div.markdown", sanitised(table + blocks(noteParser, body, { marker, isNote: true })));
}

/** Render text that is no note, such as a reply of Loom's. Nothing is looked up or embedded, and HTML stays text. */
export function rendered(text) {
  const root = el("div.markdown", sanitised(blocks(replyParser, text, { marker: new Marker("") })));
  connectLinks(root);
  connectFootnotes(root);
  typeset(root);
  return root;
}

/** Render a quote's inline Markdown, with no links, since it may stand inside one. */
export function renderedQuote(text) {
  const bare = text.trim().replace(/(?<=\n)[ \t]*>[ \t>]*/g, "").replace(/^#{1,6}[ \t]+|^[ \t]*```.*\n?/gm, "");
  const root = el("span.markdown-quote", sanitised(quoteParser.renderInline(bare, { marker: new Marker("") })));
  for (const link of root.querySelectorAll("a")) {
    link.replaceWith(...(link.hasChildNodes() ? link.childNodes : [link.dataset.wiki ?? link.dataset.href]));
  }
  typeset(root);
  return root;
}
